// What a run of the generator makes of a file that is the user's.
#include <algorithm>
#include <set>

#include "tools/gen/files.h"

namespace stitchjit::gen {
namespace {

namespace fs = std::filesystem;

constexpr size_t kNone = std::string_view::npos;

// The length of the comment or literal that begins the code, or 0.
size_t ProseLength(std::string_view code) {
  const auto through = [&](std::string_view end) {
    const size_t at = code.find(end, 2);
    return at == kNone ? code.size() : at + end.size();
  };
  if (code.starts_with("//")) return through("\n");
  if (code.starts_with("/*")) return through("*/");
  if (code.starts_with("R\"")) return through(Cat(')', code.substr(2, code.find('(') - 2), '"'));
  if (code[0] != '"' && code[0] != '\'') return 0;
  size_t at = 1;
  while (at < code.size() && code[at] != code[0] && code[at] != '\n')
    at += code[at] == '\\' ? 2 : 1;
  return std::min(at + 1, code.size());
}

// The words and signs of some C++.
std::vector<std::string_view> Split(std::string_view code) {
  std::vector<std::string_view> pieces;
  for (size_t length = 0; !code.empty(); code.remove_prefix(length)) {
    length = ProseLength(code);
    if (length > 0) continue;
    const auto goes_on = [&](char c) { return IsOfWord(c) || (c == '\'' && IsDigit(code[0])); };
    while (length < code.size() && goes_on(code[length])) ++length;
    if (length == 0) length = code.starts_with("::") ? 2 : 1;
    if (code[0] > ' ') pieces.push_back(code.substr(0, length));
  }
  return pieces;
}

// The names of the functions that the code defines in a namespace.
void FindBodies(std::string_view code, std::string_view space, std::set<std::string>& names) {
  const std::vector<std::string_view> pieces = Split(code);
  std::vector<bool> is_within = {false};  // For each open brace.
  std::string_view name;                  // Of the declaration so far.
  for (size_t i = 0; i < pieces.size(); ++i) {
    const auto before = [&](size_t distance) { return i < distance ? "" : pieces[i - distance]; };
    if (pieces[i] == "(" && ((before(2) == "::" && before(3) == space &&
                              (before(4) == "void" || before(5) == "void")) ||
                             (before(2) == "void" && is_within.back())))
      name = before(1);
    if (pieces[i] == "{") {
      is_within.push_back(before(2) == "namespace" && before(1) == space);
      names.emplace(name);
    }
    if (pieces[i] == "}" && is_within.size() > 1) is_within.pop_back();
    if (pieces[i] == "{" || pieces[i] == ";") name = {};
  }
}

// The sources of the file's kind that CMakeLists.txt names, or that the file includes.
std::set<fs::path> OtherSources(const UsersFile& file, const std::string& text,
                                const fs::path& folder) {
  std::string mentions = ReadIfThere(folder / "CMakeLists.txt") + ' ' + text;
  std::ranges::replace_if(mentions, [](char c) { return c == '"' || c == '(' || c == ')'; }, ' ');
  std::istringstream words(mentions);
  std::set<fs::path> paths;
  for (std::string word; words >> word;) {
    if (const size_t at = word.rfind("}/"); at != kNone) word.erase(0, at + 2);
    const bool is_source =
        file.path.ends_with(".cu")
            ? word.ends_with(".cu")
            : word.ends_with(".cpp") || word.ends_with(".cc") || word.ends_with(".cxx");
    std::error_code ignored;
    if (is_source && fs::is_regular_file(folder / word, ignored) &&
        !fs::equivalent(folder / word, folder / file.path))
      paths.insert(folder / word);
  }
  return paths;
}

void DropStaleStubs(const UsersFile& file, std::string& text) {
  const std::string start = Cat("\nvoid ", file.space, "::");
  for (size_t at = text.find(start); at != kNone; at = text.find(start, at)) {
    const size_t brace = text.find_first_of("{\n", at + 1);
    const std::string found = text.substr(at + 1, brace - at - 1) + file.stub;
    const bool is_stale = text.compare(at + 1, found.size(), found) == 0 &&
                          std::ranges::count(file.parts, found, &UsersFile::Part::text) == 0;
    if (!is_stale) {
      ++at;
    } else if (at > 0 && text[at - 1] == '\n') {
      text.erase(at, found.size() + 1);  // With the blank line above it.
    } else {
      text.erase(at + 1, found.size());
    }
  }
}

void AddBodies(const UsersFile& file, const fs::path& folder, std::string& text, Texts& notes) {
  DropStaleStubs(file, text);
  std::set<std::string> written;
  FindBodies(text, file.space, written);
  for (const fs::path& path : OtherSources(file, text, folder))
    FindBodies(ReadFile(path), file.space, written);
  const std::string header = ReadIfThere(folder / "kernel.h");
  for (const auto& [name, declaration, stub] : file.parts) {
    if (!written.contains(name)) {
      text += '\n' + stub;
    } else if (header.find(Cat("void ", name, '(')) != kNone && header.find(declaration) == kNone) {
      notes.push_back(Cat("change your body to ", stub.substr(0, stub.find(" {"))));
    }
  }
}

// A type may come from an include, so one that was known before is taken to be there.
void AddTypes(const UsersFile& file, const std::string& header, std::string& text) {
  const std::string old = text;
  const std::vector<std::string_view> pieces = Split(old);
  for (const auto& [name, declaration, stub] : file.parts) {
    if (std::ranges::count(pieces, name) == 0 && header.find(declaration) == kNone)
      text += '\n' + stub;
  }
}

}  // namespace

std::string Revise(const UsersFile& file, const fs::path& folder, Texts& notes) {
  if (!fs::exists(folder / file.path)) {
    std::string text = file.head;
    for (const UsersFile::Part& part : file.parts) text += '\n' + part.text;
    return text;
  }
  std::string text = ReadFile(folder / file.path);
  if (!file.space.empty()) {
    AddBodies(file, folder, text, notes);
  } else if (fs::exists(folder / "kernel.h")) {  // Otherwise it came first, and is taken as whole.
    AddTypes(file, ReadFile(folder / "kernel.h"), text);
  }
  return text;
}

}  // namespace stitchjit::gen
