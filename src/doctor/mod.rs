//! Checks an install and says how to fix it.
