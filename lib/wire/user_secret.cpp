#include "lib/wire/user_secret.h"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "lib/base/descriptor.h"
#include "lib/base/fail.h"
#include "lib/wire/secret.h"

namespace firstk {
namespace {

constexpr std::string_view other_ways = "give @secret_file or set FIRSTK_SECRET";

std::filesystem::path home_folder() {
  if (const char* home = std::getenv("HOME"); home != nullptr && *home != '\0') return home;
  if (const passwd* user = getpwuid(geteuid())) return user->pw_dir;
  fail<InputError>("there is no home folder to keep a secret in; {}", spell_options(other_ways));
}

// A master and its workers may start at once. The first link wins, and its file is already whole.
void make_secret_file(const std::filesystem::path& path) {
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  std::string draft = path.string() + ".XXXXXX";
  const Descriptor file(mkstemp(draft.data()));
  const std::string line = random_token() + '\n';
  const bool made = file && write(file.get(), line.data(), line.size()) == std::ssize(line) &&
                    fsync(file.get()) == 0 &&
                    (link(draft.c_str(), path.c_str()) == 0 || errno == EEXIST);
  const int error = errno;
  if (file) unlink(draft.c_str());
  if (made) return;
  fail<InputError>("cannot keep a secret in {}: {}; {}", path.string(), describe_errno(error),
                   spell_options(other_ways));
}

std::string user_secret() {
  const std::filesystem::path path = home_folder() / ".config/firstk/secret";
  if (access(path.c_str(), F_OK) != 0) make_secret_file(path);
  struct stat facts{};
  std::string secret;
  const bool is_private = stat(path.c_str(), &facts) == 0 && facts.st_uid == geteuid() &&
                          (facts.st_mode & (S_IRWXG | S_IRWXO)) == 0;
  if (is_private && std::ifstream(path) >> secret) return secret;
  fail<InputError>("{} is empty, or not yours alone to read; remove it, or {}", path.string(),
                   spell_options(other_ways));
}

}  // namespace

Secret choose_secret(const std::string& given, const std::string& fallback) {
  const char* variable = std::getenv("FIRSTK_SECRET");
  for (const std::string& text : {given, std::string(variable ? variable : ""), fallback}) {
    if (!text.empty()) return {text, text};
  }
  return {user_secret(), ""};
}

}  // namespace firstk
