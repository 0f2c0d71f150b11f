// LLVM 23 takes a subprogram's retained nodes as plain attributes. Triton collects them as
// DINodeAttr, and has no other use for that name in the one file that this header goes into.
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Target/LLVMIR/ModuleTranslation.h>

namespace mlir::LLVM {
using RetainedNode = Attribute;
}
#define DINodeAttr RetainedNode
