#include "lib/matrix/probes.h"

#include <cmath>

namespace firstk {
namespace {

/// sum + entry · factor
template <class T>
double multiply_add(double sum, T entry, double factor, ProbeArithmetic arithmetic) {
  const auto value = static_cast<double>(entry);
  if (arithmetic == ProbeArithmetic::real) return sum + (value * factor);
  if (arithmetic == ProbeArithmetic::magnitudes) return sum + (std::abs(value) * factor);
  const auto whole = [](auto number) {
    const bool fits = std::is_integral_v<decltype(number)> || std::abs(number) < 0x1p63;
    return __extension__ static_cast<__int128>(fits ? static_cast<std::int64_t>(number) : 0);
  };
  const auto residue =
      static_cast<std::int64_t>((whole(sum) + (whole(entry) * whole(factor))) % probe_prime);
  return static_cast<double>(residue < 0 ? residue + probe_prime : residue);
}

}  // namespace

std::vector<double> probe_right(const Block& block, std::span<const double> x,
                                ProbeArithmetic arithmetic) {
  std::vector<double> product(block.rows);
  with_number_type(block.element, [&]<class T>(T) {
    for (std::size_t i = 0; i < block.rows; ++i) {
      const Row<T> row = block.row<T>(i);
      double sum = 0;
      for (std::size_t e = 0; e < row.values.size(); ++e)
        sum = multiply_add(sum, row.values[e], x[row.column(e)], arithmetic);
      product[i] = sum;
    }
  });
  return product;
}

void probe_left(std::span<const double> weights, const Block& block, ProbeArithmetic arithmetic,
                std::span<double> sum) {
  with_number_type(block.element, [&]<class T>(T) {
    for (std::size_t i = 0; i < block.rows; ++i) {
      const Row<T> row = block.row<T>(i);
      for (std::size_t e = 0; e < row.values.size(); ++e)
        sum[row.column(e)] =
            multiply_add(sum[row.column(e)], row.values[e], weights[i], arithmetic);
    }
  });
}

double probe_add(double x, double y, ProbeArithmetic arithmetic) {
  return multiply_add(x, y, 1, arithmetic);
}

}  // namespace firstk
