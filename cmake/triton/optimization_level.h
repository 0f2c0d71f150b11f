// LLVM 23 turned OptimizationLevel from a class into an enum. Triton binds it as a class, which
// nanobind allows only with this caster.
#include <llvm/Passes/OptimizationLevel.h>
#include <nanobind/nanobind.h>

template <>
struct nanobind::detail::type_caster<llvm::OptimizationLevel>
    : nanobind::detail::type_caster_base<llvm::OptimizationLevel> {};
