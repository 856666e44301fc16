// The methods of Engine that sum a Python function.

#include <pybind11/stl.h>

#include "python/native/engine.h"

namespace firstk::python {
namespace {

/// Each array starts at a multiple of 64 bytes, as `_shapes.py` expects. A message may outlive the
/// call, so this is their one copy.
Block joined_arrays(const std::vector<py::array>& arrays) {
  constexpr std::size_t alignment = 64;
  const auto room_for = [](const py::array& array) {
    return (static_cast<std::size_t>(array.nbytes()) + alignment - 1) / alignment * alignment;
  };
  std::size_t size = sizeof(double);
  for (const py::array& array : arrays) size += room_for(array);
  const Buffer all(size);
  std::byte* next = all.data();
  for (const py::array& array : arrays) {
    std::byte* const end =
        std::copy_n(static_cast<const std::byte*>(array.data()), array.nbytes(), next);
    std::fill(end, next += room_for(array), std::byte{});
  }
  all.as<double>().back() = 0;
  return dense_block(Element::float64, 1, size / sizeof(double), all.bytes());
}

}  // namespace

void Engine::define(int input, std::uint64_t function, const py::bytes& code) {
  const std::string_view text = code;
  call([&] {
    Placed& placed = placed_.at(input);
    if (!placed.sums) placed.sums = cluster_->function_sums(*placed.input);
    cluster_->use_input([&] {
      placed.sums->define({function, Bytes::adopt(std::vector(text.begin(), text.end()))});
    });
  });
}

py::object Engine::sum(int input, py::handle given) {
  const auto number = [&](const char* field) { return given.attr(field).cast<std::uint64_t>(); };
  FunctionSums::Request request{
      .spec = {.function = number("function"),
               .description = given.attr("description").cast<std::string>(),
               .size = number("size"),
               .batches = number("batches"),
               .step = number("step"),
               .element =
                   given.attr("is_float32").cast<bool>() ? Element::float32 : Element::float64},
      .arguments = joined_arrays(given.attr("arguments").cast<std::vector<py::array>>()),
      .scheme = given.attr("scheme").cast<std::string>(),
      .chunks = number("chunks")};
  std::variant<Block, FunctionSums::Complaint> outcome;
  call([&] {
    cluster_->use_input([&] { outcome = placed_.at(input).sums->sum(std::move(request)); });
  });
  if (auto* total = std::get_if<Block>(&outcome)) return to_numpy(std::move(*total), true);
  const auto& [worker, text] = std::get<FunctionSums::Complaint>(outcome);
  return py::make_tuple(to_text(worker), to_text(text));
}

}  // namespace firstk::python
