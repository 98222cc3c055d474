#include "glue/bindings.h"

void bind(nb::module_& module) {
  module.def("living", [] { return shop::living; });
}

void bind(nb::enum_<side_t>& type) {
  type.value("least", side_t::least).value("most", side_t::most);
}

void bind(nb::class_<shop::counter_t>& type) {
  type.def(nb::init<int>()).def_rw("period", &shop::counter_t::period);
  type.def("lengthen", [](shop::counter_t& self) { ++self.period; });
}
