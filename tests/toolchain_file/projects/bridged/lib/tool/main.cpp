#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/LLVMIR/ROCDLDialect.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/Verifier.h>

using namespace mlir;

static Value constant(OpBuilder &at, int number) {
  return LLVM::ConstantOp::create(at, at.getUnknownLoc(), at.getI32Type(), number);
}

static Value anyValue(OpBuilder &at, Type type) { return LLVM::UndefOp::create(at, at.getUnknownLoc(), type); }

// These paths lead to the edited files only if this directory is a real one in the shadow tree.
#include "../../third_party/amd/lib/TritonAMDGPUToLLVM/BufferOpsEmitter.cpp"
#include "../../third_party/amd/lib/TritonAMDGPUToLLVM/DotOpToLLVM/MFMA.cpp"

int main() {
  MLIRContext context;
  context.loadDialect<LLVM::LLVMDialect, ROCDL::ROCDLDialect>();
  OpBuilder at(&context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(at.getUnknownLoc());
  at.setInsertionPointToStart(module->getBody());
  addBufferOperations(at, at.getUnknownLoc());
  addMatrixOperations(at, at.getUnknownLoc());
  if (failed(verify(*module)))
    return 1;
  module->print(llvm::outs());
}
