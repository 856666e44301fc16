#include "lib/matrix/gf256.h"

#include <isa-l/erasure_code.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "lib/matrix/simd.h"

namespace firstk::gf256 {
namespace {

// ISA-L expands each coefficient into this many bytes of look-up tables.
constexpr std::size_t table_bytes = 32;
// On fewer bytes than this, ISA-L has no vector kernel.
constexpr std::size_t shortest_vector = 64;

using Multiples = std::array<std::uint8_t, 256>;

const std::array<Multiples, 256>& products() {
  static const auto table = [] {
    std::array<Multiples, 256> all{};
    for (std::size_t i = 0; i < 256 * 256; ++i) all[i / 256][i % 256] = gf_mul(i / 256, i % 256);
    return all;
  }();
  return table;
}

// ISA-L only reads its sources, though it does not say const.
std::uint8_t* source(const std::uint8_t* bytes) { return const_cast<std::uint8_t*>(bytes); }

// To copy a coefficient's tables is several times faster than to have ISA-L make them again. Their
// size is found by trial, since its kernels for GFNI take smaller ones.
class Tables {
 public:
  Tables() {
    std::array<std::uint8_t, 256> coefficients{};
    std::iota(coefficients.begin(), coefficients.end(), 0);
    ec_init_tables(coefficients.size(), 1, coefficients.data(), all_.data());
    const auto last = std::find_if(all_.rbegin(), all_.rend(), [](auto byte) { return byte != 0; });
    stride_ = (all_.rend() - last + 255) / 256;
  }

  /// Returns the end of the tables. `out` must have `table_bytes` for each coefficient.
  std::uint8_t* write(std::span<const std::uint8_t> coefficients, std::uint8_t* out) const {
    return vectorized([&] {
      const std::uint8_t* all = all_.data();
      const std::size_t stride = stride_;
      std::uint8_t* end = out;
      for (const std::uint8_t coefficient : coefficients) {
        std::memcpy(end, all + (coefficient * stride), table_bytes);
        end += stride;
      }
      return end;
    });
  }

 private:
  std::array<std::uint8_t, 256 * table_bytes> all_{};
  std::size_t stride_ = 0;
};

FIRSTK_IN_KERNEL void add_bytes(const std::uint8_t* x, std::uint8_t* sum, std::size_t size) {
#pragma omp simd
  for (std::size_t i = 0; i < size; ++i) sum[i] ^= x[i];
}

class Product final : public Computation {
 public:
  Product(Block a, Block b) : a_(std::move(a)), b_(std::move(b)), c_(a_.rows * b_.cols) {}

  double advance() override {
    constexpr std::size_t multiplications_per_slice = std::size_t{1} << 24U;
    if (a_.rows == 0) return 1;
    // ISA-L does up to six rows in one pass over B.
    const std::size_t rows =
        6 * std::max<std::size_t>(4, multiplications_per_slice / 6 / (b_.entries() + 1));
    const RowRange band{top_, std::min(a_.rows, top_ + rows)};
    if (b_.cols < shortest_vector || a_.cols == 0) {
      multiply_narrow(band);
    } else {
      for (std::size_t depth = 0; depth < a_.cols; depth += deepest) multiply_wide(band, depth);
    }
    top_ = band.end;
    return static_cast<double>(top_) / static_cast<double>(a_.rows);
  }

  Block result() override { return dense_block(Element::gf256, a_.rows, b_.cols, c_.bytes()); }

 private:
  // A tile of B of this size stays in the cache while all rows of the band use it.
  static constexpr std::size_t deepest = 32;
  static constexpr std::size_t widest = 8192;

  [[nodiscard]] std::uint8_t* c_row(std::size_t row) const {
    return c_.as<std::uint8_t>().data() + (row * b_.cols);
  }

  void multiply_narrow(RowRange band) const {
    const auto& table = products();
    const std::uint8_t* right = b_.values.as<std::uint8_t>().data();
    for (std::size_t i = band.begin; i < band.end; ++i) {
      const std::span<const std::uint8_t> left = a_.row<std::uint8_t>(i).values;
      for (std::size_t j = 0; j < b_.cols; ++j) {
        std::uint8_t sum = 0;
        for (std::size_t k = 0; k < left.size(); ++k)
          sum ^= table[left[k]][right[(k * b_.cols) + j]];
        c_row(i)[j] = sum;
      }
    }
  }

  void multiply_wide(RowRange band, std::size_t first) {
    const std::size_t depth = std::min(deepest, a_.cols - first);
    tables_.resize(band.size() * depth * table_bytes);
    static const Tables known;
    std::uint8_t* end = tables_.data();
    for (std::size_t i = band.begin; i < band.end; ++i) {
      end = known.write(a_.row<std::uint8_t>(i).values.subspan(first, depth), end);
    }

    const std::size_t tiles = (b_.cols + widest - 1) / widest;
    std::array<std::uint8_t*, deepest> inputs{};
    std::vector<std::uint8_t*> outputs(band.size());
    for (std::size_t tile = 0; tile < tiles; ++tile) {
      const std::size_t left = tile * b_.cols / tiles;
      const std::size_t width = ((tile + 1) * b_.cols / tiles) - left;
      partial_.resize(first == 0 ? 0 : band.size() * width);
      for (std::size_t k = 0; k < depth; ++k) {
        inputs[k] = source(&b_.row<std::uint8_t>(first + k).values[left]);
      }
      for (std::size_t i = 0; i < band.size(); ++i) {
        outputs[i] = first == 0 ? c_row(band.begin + i) + left : &partial_[i * width];
      }
      ec_encode_data(width, depth, band.size(), tables_.data(), inputs.data(), outputs.data());
      for (std::size_t i = 0; first > 0 && i < band.size(); ++i) {
        add_scaled(1, {outputs[i], width}, {c_row(band.begin + i) + left, width});
      }
    }
  }

  Block a_;
  Block b_;
  Buffer c_;
  std::size_t top_ = 0;
  std::vector<std::uint8_t> tables_;
  std::vector<std::uint8_t> partial_;
};

}  // namespace

std::uint8_t times(std::uint8_t a, std::uint8_t b) { return products()[a][b]; }

std::uint8_t power(std::uint8_t base, std::uint64_t exponent) {
  std::uint8_t result = 1;
  for (; exponent > 0; exponent /= 2, base = times(base, base)) {
    if (exponent % 2 == 1) result = times(result, base);
  }
  return result;
}

void add_scaled(std::uint8_t factor, std::span<const std::uint8_t> x, std::span<std::uint8_t> sum) {
  if (factor == 1) {
    vectorized([&] { add_bytes(x.data(), sum.data(), x.size()); });
  } else if (x.size() < shortest_vector) {
    for (std::size_t i = 0; i < x.size(); ++i) sum[i] ^= times(factor, x[i]);
  } else {
    std::array<std::uint8_t, table_bytes> table{};
    ec_init_tables(1, 1, &factor, table.data());
    constexpr std::size_t longest = std::size_t{1} << 30U;
    for (std::size_t done = 0; done < x.size(); done += longest) {
      std::uint8_t* out = &sum[done];
      ec_encode_data_update(std::min(longest, x.size() - done), 1, 1, 0, table.data(),
                            source(&x[done]), &out);
    }
  }
}

std::unique_ptr<Computation> start_product(Block a, Block b) {
  return std::make_unique<Product>(std::move(a), std::move(b));
}

Block product(Block a, Block b) {
  Product computation(std::move(a), std::move(b));
  while (computation.advance() < 1) {
  }
  return computation.result();
}

// Gauss and Jordan's elimination. ISA-L inverts only square matrices.
std::optional<std::vector<std::uint8_t>> solve(std::size_t rows, std::span<const std::uint8_t> a,
                                               std::span<const std::uint8_t> b) {
  const std::size_t unknowns = a.size() / rows;
  const std::size_t sides = b.size() / rows;
  std::vector<std::vector<std::uint8_t>> equations(rows);
  for (std::size_t i = 0; i < rows; ++i) {
    equations[i].assign(&a[i * unknowns], &a[i * unknowns] + unknowns);
    equations[i].insert(equations[i].end(), &b[i * sides], &b[i * sides] + sides);
  }
  std::vector<std::size_t> pivots;
  for (std::size_t column = 0; column < unknowns; ++column) {
    const auto next = equations.begin() + std::ssize(pivots);
    const auto found =
        std::find_if(next, equations.end(), [&](const auto& row) { return row[column] != 0; });
    if (found == equations.end()) continue;
    std::iter_swap(next, found);
    const std::uint8_t inverse = gf_inv((*next)[column]);
    for (std::uint8_t& entry : *next) entry = times(entry, inverse);
    for (std::vector<std::uint8_t>& row : equations) {
      if (&row != &*next && row[column] != 0) add_scaled(row[column], *next, row);
    }
    pivots.push_back(column);
  }
  std::vector<std::uint8_t> x(unknowns * sides);
  for (std::size_t i = 0; i < rows; ++i) {
    const auto side = std::span(equations[i]).last(sides);
    if (i < pivots.size()) {
      std::copy(side.begin(), side.end(), &x[pivots[i] * sides]);
    } else if (std::any_of(side.begin(), side.end(),
                           [](std::uint8_t entry) { return entry != 0; })) {
      return std::nullopt;
    }
  }
  return x;
}

}  // namespace firstk::gf256
