#warning "an error under -Werror"

// The part of LLVM that defines this also registers a command-line option when it is loaded.
namespace llvm {
extern bool TimePassesIsEnabled;
}

void start_core() { llvm::TimePassesIsEnabled = false; }
