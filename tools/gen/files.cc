#include "tools/gen/files.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "tools/gen/text.h"

namespace stitchjit::gen {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMarker = "stitchjit gen wrote this file, and will write over it.";
constexpr size_t kMaxBytes = 64 << 20;

struct Change {
  fs::path path;
  std::string text;
  bool appends = false;
};

[[noreturn]] void FailIo(std::string_view action, const fs::path& path, int code = errno) {
  throw std::runtime_error(Cat("cannot ", action, ' ', path, ": ", std::strerror(code)));
}

Change Complete(const UsersFile& file, const fs::path& folder, Texts& notes) {
  Change change{folder / file.path, Revise(file, folder, notes)};
  const std::string old = ReadIfThere(change.path);
  change.appends = fs::exists(change.path) && change.text.starts_with(old);
  if (change.appends) change.text.erase(0, old.size());
  return change;
}

Change Renew(const GeneratedFile& file, const fs::path& folder) {
  const bool has_hashes = file.path.ends_with(".py") || file.path.ends_with(".cmake");
  Change change{folder / file.path, Cat(has_hashes ? "# " : "// ", kMarker, '\n', file.text)};
  const std::string old = ReadIfThere(change.path);
  if (!old.empty() && old.substr(0, old.find('\n')).find(kMarker) == std::string::npos) {
    throw std::runtime_error(Cat(change.path, " is in the way, and stitchjit gen did not write it;",
                                 " move it, or choose another folder with --output"));
  }
  if (old == change.text) change.text.clear();
  return change;
}

// A failure leaves the file as it was.
void Apply(const Change& change) {
  fs::create_directories(change.path.parent_path());
  const fs::path target = fs::weakly_canonical(change.path);
  const fs::path path = change.appends ? target : fs::path(Cat(target.string(), '.', getpid()));
  const uintmax_t old_size = change.appends ? fs::file_size(path) : 0;
  FILE* const file = std::fopen(path.c_str(), change.appends ? "a" : "wx");
  if (file == nullptr) FailIo("write", change.path);
  const bool is_whole = std::fwrite(change.text.data(), change.text.size(), 1, file) == 1;
  if (std::fclose(file) != 0 || !is_whole) {
    const int code = errno;
    change.appends ? fs::resize_file(path, old_size) : void(fs::remove(path));
    FailIo("write", change.path, code);
  }
  if (change.appends) return;
  if (fs::exists(target)) fs::permissions(path, fs::status(target).permissions());
  fs::rename(path, target);
}

}  // namespace

std::string ReadFile(const fs::path& path) {
  const auto close = [](FILE* file) { std::fclose(file); };
  const std::unique_ptr<FILE, decltype(close)> file(std::fopen(path.c_str(), "r"));
  if (!file) FailIo("read", path);
  std::string text;
  char block[4096];
  while (const size_t count = std::fread(block, 1, sizeof block, file.get())) {
    if (text.append(block, count).size() > kMaxBytes) FailIo("read", path, EFBIG);
  }
  if (std::ferror(file.get()) != 0) FailIo("read", path);
  return text;
}

std::string ReadIfThere(const fs::path& path) { return fs::exists(path) ? ReadFile(path) : ""; }

std::vector<std::string> Write(const Project& project, const fs::path& folder) {
  // The user's go first: kernel.h tells a later run which of their parts are there.
  std::vector<Change> changes;
  Texts report, notes;
  for (const UsersFile& file : project.users) changes.push_back(Complete(file, folder, notes));
  for (const GeneratedFile& file : project.generated) changes.push_back(Renew(file, folder));
  for (const Change& change : changes) {
    if (change.text.empty()) continue;
    Apply(change);
    report.push_back(Cat(change.appends ? "added to " : "wrote ",
                         change.path.lexically_relative(folder).string()));
  }
  report.insert(report.end(), notes.begin(), notes.end());
  return report;
}

}  // namespace stitchjit::gen
