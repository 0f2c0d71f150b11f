add_library(TritonCore STATIC core.cc)
target_link_libraries(TritonCore PRIVATE LLVMCore)
