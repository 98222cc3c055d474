// The files of a project, and how they are written without losing any of the user's work.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tools/gen/text.h"

namespace stitchjit::gen {

// Written anew on each run, under a line that says so.
struct GeneratedFile {
  std::string path, text;
};

// Begun once. Later runs add, at its end, the parts that it lacks.
struct UsersFile {
  struct Part {
    std::string name;         // Of the op or the type that it is for.
    std::string declaration;  // Some of its text in kernel.h, which shows that it was known before.
    std::string text;
  };

  std::string path, head;
  std::vector<Part> parts = {};
  // For a file of bodies: their namespace, and what follows the prototype of one not yet written.
  std::string space = {}, stub = {};
};

struct Project {
  std::vector<GeneratedFile> generated;
  std::vector<UsersFile> users;
};

// Throws an error that names the file and the cause.
std::string ReadFile(const std::filesystem::path& path);
std::string ReadIfThere(const std::filesystem::path& path);

// Returns the file's text, with its missing parts added and the untouched stubs of former
// prototypes removed. Adds a note for each written body whose prototype has changed.
std::string Revise(const UsersFile& file, const std::filesystem::path& folder, Texts& notes);

// Returns a line for each file that it changed, and for each body that the user must change. If a
// file that it did not generate is in the way, it throws and writes nothing.
std::vector<std::string> Write(const Project& project, const std::filesystem::path& folder);

}  // namespace stitchjit::gen
