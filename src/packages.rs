//! Which of the distro's packages supplies a part.
