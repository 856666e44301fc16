#pragma once

#include "lib/io/common/content.h"
#include "lib/io/matrix_file.h"

namespace firstk {

/// A SciPy sparse matrix, or a dense array: the member that was asked for, or the only one, or else
/// `usual`, in any case. Throws InputError.
MatrixFile open_npz(const Content& content, std::string_view usual = {});

/// As scipy.sparse.save_npz writes a CSR matrix.
void write_npz(OutputFile& file, const Block& matrix);

}  // namespace firstk
