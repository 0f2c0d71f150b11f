//! Reads which GPU code a file holds.
