// Prints LLVM's definition of each processor that is named: its scheduling model and its features.
// The first argument lists features to turn off beforehand.
#include <cstdio>

#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/Target/TargetMachine.h>

// Releases differ in whether they return a pointer or a reference.
const llvm::MCSubtargetInfo &info(const llvm::MCSubtargetInfo *subtarget) { return *subtarget; }
const llvm::MCSubtargetInfo &info(const llvm::MCSubtargetInfo &subtarget) { return subtarget; }

int main(int count, char **words) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  const char *triple = "amdgcn-amd-amdhsa";
  LLVMTargetRef target;
  if (LLVMGetTargetFromTriple(triple, &target, nullptr)) return 1;
  for (int index = 2; index < count; index++) {
    auto machine = LLVMCreateTargetMachine(target, triple, words[index], words[1], LLVMCodeGenLevelDefault,
                                           LLVMRelocPIC, LLVMCodeModelDefault);
    const auto &subtarget = info(reinterpret_cast<llvm::TargetMachine *>(machine)->getMCSubtargetInfo());
    std::printf("%p", static_cast<const void *>(&subtarget.getSchedModel()));
    for (unsigned bit = 0; bit < subtarget.getFeatureBits().size(); bit++)
      if (subtarget.getFeatureBits()[bit]) std::printf(" %u", bit);
    std::puts("");
  }
}
