// Each input is a file, read as a factor, as training data, as data to predict for, and as labels.
// The format is recognised from the content, so the targets differ in their seeds.
#include <sys/mman.h>
#include <unistd.h>

#include <stdexcept>

#include "firstk/error.h"
#include "lib/base/descriptor.h"
#include "lib/io/labelled_data.h"
#include "lib/io/matrix_file.h"
#include "tests/fuzz/targets.h"
#include "tests/support/packing.h"

namespace firstk::test {
namespace {

class MemoryFile {
 public:
  explicit MemoryFile(std::span<const std::byte> content) : file_(memfd_create("input", 0)) {
    if (write(file_.get(), content.data(), content.size()) != std::ssize(content)) {
      throw std::runtime_error("cannot write a file in memory");
    }
  }

  [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(file_.get()); }

 private:
  Descriptor file_;
};

RawBytes raw(std::string_view text) {
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

bool accepts(const std::function<Source()>& read) {
  try {
    if (!read()->read_all().well_formed())
      throw std::logic_error("a reader gave a malformed matrix");
    return true;
  } catch (const InputError&) {
    return false;
  }
}

bool read_every_way(std::span<const std::byte> input) {
  const MemoryFile file(input);
  const std::string path = file.path();
  // A sparse matrix may well have millions of empty rows, which only take time.
  constexpr std::size_t most_rows = 100'000;
  bool tall = false;
  const bool as_factor = accepts([&] {
    const MatrixFile matrix = open_matrix(path);
    tall = matrix.shape.rows > most_rows;
    if (tall) throw InputError("too tall to try");
    return matrix.load();
  });
  if (tall) return false;

  const MemoryFile rows(raw("1,2\n3,4\n"));
  const DataLayout named{"table", 1, {"a", "b", "y"}, {"feature", "feature", "label"}};
  accepts([&] { return read_data_like(path, {}, named, 2).features; });
  accepts([&] { return read_data_like(path, {}, {"libsvm"}, 3).features; });
  accepts([&] { return read_training_data(rows.path(), {.labels = path}).features; });
  accepts(
      [&] { return read_training_data(path, {.drop_missing = true, .parts = {path}}).features; });
  return accepts([&] { return read_training_data(path, {}).features; }) || as_factor;
}

// Without the checksums in its way, the fuzzer reaches the arrays: a line end starts the next one.
bool read_as_members(std::span<const std::byte> input) {
  std::string_view rest(reinterpret_cast<const char*>(input.data()), input.size());
  Members members;
  while (members.size() < 8 && rest.find('\n') != std::string_view::npos) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(line.size() + 1);
    const std::size_t name = std::min(line.find('='), line.size());
    // libarchive's writer leaks on names that are empty or name a folder.
    if (name == 0 ||
        line.substr(0, name).find_first_of(std::string_view("/\0", 2)) != std::string_view::npos)
      continue;
    members.emplace_back(line.substr(0, name), line.substr(std::min(name + 1, line.size())));
  }
  return read_every_way(raw(archived("zip", members)));
}

RawBytes lines_of(const Members& members) {
  std::string text;
  for (const auto& [name, content] : members)
    text.append(name).append("=").append(content).append("\n");
  return raw(text);
}

constexpr std::string_view table = "a,b,y\n1,2.5,no\n\"3\",-4e2,\"y,\"\"s\"\n";

std::vector<RawBytes> table_seeds() {
  return {raw(table), raw("\xEF\xBB\xBFTitle;;\r\nid;b;y\r\n5;1,5;0;\r\n;;\r\n2;2D1;1;\r\n"),
          raw("# a b y\n 1  2 0\r3\t4 1\r"),
          raw("sep=;\na;b;y\n950;TRUE;e\u0301\n;;\n1.250;0.5;\"\\\"\"\"\n")};
}

std::vector<RawBytes> libsvm_seeds() {
  return {raw("# c\n+1 qid:7 3:4 1:0.25\n-1 2:-1 # 5:5\n\n+1\n"), raw("a 0:1D2\r\nb 7:0\r\n")};
}

std::vector<RawBytes> mtx_seeds() {
  return {
      raw("%%MatrixMarket matrix coordinate real general\n% c\n2 3 3\n1 1 2.5\n2 3 -1\n1 1 1\n"),
      raw("%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 3\n"),
      raw("%%MatrixMarket matrix array integer skew-symmetric\n3 3\n1\n2\n3\n")};
}

std::vector<RawBytes> npy_seeds() {
  return {raw(npy_of<double>("<f8", "2, 2", {1, 2, 3, 4})),
          raw(npy_of<std::int16_t>(">f2", "2,", {60, 64})),
          raw(npy_of<std::uint64_t>("<u8", "1L, 2L", {5, 6}))};
}

std::vector<RawBytes> npz_seeds() {
  return {lines_of(sparse_members("csr", {0, 2, 3}, {2, 0, 1})),
          lines_of(sparse_members("csc", {0, 0, 2, 3}, {1, 1, 0})),
          lines_of(sparse_members("coo", {1, 0, 1}, {2, 0, 2})),
          lines_of({{"X.npy", npy_of<float>("<f4", "2,1", {1, 2})},
                    {"y.npy", npy_of<int>("<i4", "2,", {0, 1})}})};
}

std::vector<RawBytes> packed_seeds() {
  return {raw(compressed("gzip", table) + compressed("gzip", "5,6,no\n")),
          raw(compressed("bzip2", table)),
          raw(compressed("xz", table)),
          raw(compressed("zstd", table)),
          raw(archived("zip", {{"a.csv", std::string(table)}})),
          raw(archived("ustar", {{"a.csv", std::string(table)}}))};
}

}  // namespace

std::vector<FuzzTarget> file_targets() {
  return {{"table", read_every_way, table_seeds}, {"libsvm", read_every_way, libsvm_seeds},
          {"mtx", read_every_way, mtx_seeds},     {"npy", read_every_way, npy_seeds},
          {"npz", read_as_members, npz_seeds},    {"packed", read_every_way, packed_seeds}};
}

}  // namespace firstk::test
