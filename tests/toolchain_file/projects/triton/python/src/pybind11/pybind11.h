namespace pybind11 {
struct module {};
}
