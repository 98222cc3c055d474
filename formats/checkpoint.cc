#include "formats/checkpoint.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "absl/strings/str_join.h"
#include "formats/json.h"
#include "ir/error.h"

namespace stitchjit::formats {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMaxIndexBytes = 100'000'000;  // As for a header.

// The usual names come first, in the order that Hugging Face's libraries try them.
std::string FindInFolder(const fs::path& folder) {
  std::vector<std::string> indexes;
  std::vector<std::string> files;
  std::error_code error;
  for (const char* const usual : {"model.safetensors", "model.safetensors.index.json"}) {
    if (fs::exists(folder / usual, error)) return folder / usual;
  }
  for (fs::directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    const std::string name = at->path().filename();
    if (name.ends_with(".safetensors.index.json")) indexes.push_back(name);
    if (name.ends_with(".safetensors")) files.push_back(name);
  }
  errno = error.value();
  if (error) FailIo("read", folder);
  std::vector<std::string>& found = indexes.empty() ? files : indexes;
  errno = ENOENT;
  if (found.empty()) FailIo("find a safetensors file or an index in", folder);
  if (found.size() == 1) return folder / found[0];
  std::ranges::sort(found);
  Fail(ErrorCode::kValue, "\"", folder.string(), "\" has no single checkpoint, but ",
       absl::StrJoin(found, ", "), "; name one of them");
}

// The first 8 bytes of a safetensors file are a length, whose high bytes are zeros.
bool IsIndex(const InputFile& file) {
  std::string start(std::min<int64_t>(file.size(), 8), '\0');
  file.Read(0, start.data(), std::ssize(start));
  const size_t first = start.find_first_not_of(" \t\r\n");
  return start.find('\0') == std::string::npos && first != std::string::npos && start[first] == '{';
}

}  // namespace

Checkpoint::Checkpoint(const std::string& path) {
  std::error_code ignored;
  path_ = fs::is_directory(path, ignored) ? FindInFolder(path) : path;
  if (const InputFile file(path_); IsIndex(file)) {
    OpenShards(file);
  } else {
    for (const SafetensorsFile::Entry& entry : files_.emplace_back(path_).entries())
      names_.push_back(entry.name);
    homes_.assign(names_.size(), &files_[0]);
  }
  for (const SafetensorsFile& file : files_)
    metadata_.insert(metadata_.end(), file.metadata().begin(), file.metadata().end());
  std::ranges::stable_sort(metadata_, {}, &Metadata::value_type::first);
  metadata_.erase(std::ranges::unique(metadata_, {}, &Metadata::value_type::first).begin(),
                  metadata_.end());
}

void Checkpoint::OpenShards(const InputFile& index) {
  const auto reject = [&](const auto&... reason) {
    Fail(ErrorCode::kValue, "\"", path_,
         "\" is neither a safetensors file nor the index of a sharded checkpoint: ", reason...);
  };
  if (index.size() > kMaxIndexBytes) reject("it is over 100 MB");
  std::string text(index.size(), '\0');
  index.Read(0, text.data(), index.size());
  const Json json = ParseJsonObject(text, [&](const std::string& fault) { reject("it ", fault); });
  if (!json.contains("weight_map") || !json["weight_map"].is_object())
    reject("it has no \"weight_map\"");

  std::map<std::string, const SafetensorsFile*> shards;
  for (const auto& [name, item] : json["weight_map"].items()) {
    if (!item.is_string()) reject("the shard of \"", name, "\" is not a file's name");
    const std::string shard = item;
    const std::string claim =
        absl::StrCat("\"", path_, "\" puts \"", name, "\" in \"", shard, "\", ");
    const SafetensorsFile*& home = shards[shard];
    if (home == nullptr) {
      const std::optional<std::string> target = FindBeside(path_, shard, claim);
      if (!target) FailIo("read the shard", fs::path(path_).replace_filename(shard));
      home = &files_.emplace_back(*target);
    }
    if (!std::ranges::binary_search(home->entries(), name, {}, &SafetensorsFile::Entry::name))
      Fail(ErrorCode::kValue, claim, "which has no such tensor");
    names_.push_back(name);
    homes_.push_back(home);
  }
  if (!json.contains("metadata") || !json["metadata"].is_object()) return;
  for (const auto& [key, value] : json["metadata"].items())
    metadata_.emplace_back(key, value.is_string() ? value.get<std::string>() : value.dump());
}

capture::Tensor Checkpoint::Load(capture::Place& place, const std::string& name) const {
  const auto found = std::ranges::lower_bound(names_, name);
  if (found == names_.end() || *found != name)
    Fail(ErrorCode::kValue, "\"", path_, "\" has no tensor named \"", name, "\"");
  const SafetensorsFile& home = *homes_[found - names_.begin()];
  return home.Load(
      place, *std::ranges::lower_bound(home.entries(), name, {}, &SafetensorsFile::Entry::name));
}

}  // namespace stitchjit::formats
