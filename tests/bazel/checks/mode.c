const char *mode(void) {
#if defined(__OPTIMIZE__) && defined(NDEBUG)
  return "optimized";
#else
  return "plain";
#endif
}
