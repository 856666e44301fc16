#include "lib/io/common/archive.h"
#include "lib/io/numpy/npy.h"
#include "lib/io/numpy/npz.h"
#include "lib/matrix/convert.h"

namespace firstk {
namespace {

Bytes bytes_of(const std::string& text) {
  return Bytes::adopt(std::vector(text.begin(), text.end()));
}

ZipMember vector_of(const std::string& name, const std::string& dtype, std::size_t count,
                    Bytes items) {
  return {name + ".npy",
          {bytes_of(npy_header(dtype, std::to_string(count) + ",")), std::move(items)}};
}

}  // namespace

void write_npz(OutputFile& file, const Block& matrix) {
  const Block sparse = to_sparse(matrix);
  const std::size_t entries = sparse.entries();
  std::vector<std::uint64_t> starts(sparse.rows + 1);
  for (std::size_t row = 0; row <= sparse.rows; ++row) starts[row] = sparse.entries_before(row);
  write_zip(file,
            {vector_of("indices", "<i4", entries, sparse.columns),
             vector_of("indptr", "<i8", sparse.rows + 1, Bytes::adopt(std::move(starts))),
             {"format.npy", {bytes_of(npy_header("|S3", "") + "csr")}},
             vector_of("shape", "<i8", 2, Bytes::adopt(std::vector{sparse.rows, sparse.cols})),
             vector_of("data", npy_dtype_of(sparse.element), entries, sparse.values)});
}

}  // namespace firstk
