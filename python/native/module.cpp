// firstk._native, whose types python/firstk/_native.pyi states.

#include <pybind11/stl.h>

#include <system_error>

#include "lib/base/file_mapping.h"
#include "lib/base/option_names.h"
#include "lib/io/common/secret_file.h"
#include "lib/io/supplier/supplier.h"
#include "python/native/arrays.h"
#include "python/native/engine.h"
#include "python/native/models.h"

namespace firstk::python {
namespace {

void raise_in_python(const char* type, const Error& error) {
  const py::module_ errors = py::module_::import("firstk._errors");
  py::set_error(errors.attr(type), to_text(error.what()));
}

void translate(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise_in_python("InputError", error);
  } catch (const Error& error) {
    raise_in_python("RunError", error);
  } catch (const std::system_error& error) {
    py::set_error(PyExc_OSError, py::make_tuple(error.code().value(), to_text(error.what())));
  }
}

void define(py::module_& module) {
  spell_options_for(Spelling::python);
  if (const py::object python = py::module_::import("sys").attr("executable"); !python.is_none())
    set_python_interpreter(py::module_::import("os").attr("fsencode")(python).cast<std::string>());
  py::register_local_exception_translator(translate);
  module.attr("__version__") = FIRSTK_VERSION;
  module.def("read_secret", [](const std::string& path) {
    return py::module_::import("os").attr("fsdecode")(py::bytes(read_secret(path)));
  });
  define_model_functions(module);
  py::class_<WatchedFile, std::shared_ptr<WatchedFile>>(module, "WatchedFile")
      .def(py::init([](const py::array& array) { return watch_host_mapping(array.data()); }))
      .def("copy", &copy_mapped);
  py::class_<Engine>(module, "Engine")
      .def(py::init<const py::dict&, py::function>())
      .def("multiply", &Engine::multiply)
      .def("distribute", &Engine::distribute)
      .def("times", &Engine::times)
      .def("split", &Engine::split)
      .def("reencode", &Engine::reencode)
      .def("drop", &Engine::drop)
      .def("train", &Engine::train)
      .def("train_on", &Engine::train_on)
      .def("define", &Engine::define)
      .def("sum", &Engine::sum)
      .def("read", &Engine::read)
      .def("place", &Engine::place)
      .def("take", &Engine::take)
      .def("classes", &Engine::classes)
      .def("targets", &Engine::targets)
      .def("scores", &Engine::scores)
      .def("report", &Engine::report)
      .def("trace", &Engine::trace)
      .def("address", &Engine::address)
      .def("busy", &Engine::busy)
      .def("cancel", &Engine::cancel)
      .def("close", &Engine::close)
      .def("flush", &Engine::flush);
}

}  // namespace
}  // namespace firstk::python

PYBIND11_MODULE(_native, module) { firstk::python::define(module); }
