#pragma once

#include <memory>
#include <string>
#include <vector>

namespace hiergraph {

class MappedFile;

struct File {
  std::string name;  // for messages: "data.zip/edges.csv"
  std::string bytes;
  std::shared_ptr<const MappedFile> mapping{};  // in place of `bytes`, for a large Parquet file
};

// Hidden files, and the folders that macOS adds to archives.
bool is_litter(const std::string& path);

// "-" is standard input.
File read_file(const std::string& path);

// The files in a zip or tar archive; any other file gives itself. Both are decompressed.
std::vector<File> unpack(File file);

// A file that may be compressed, or be the only one in an archive.
File unpack_one(File file);

// A zip archive whose bytes depend on these files alone.
std::string pack_zip(const std::vector<File>& files);

// A gzip stream without a time in it.
std::string pack_gzip(std::string bytes);

// To UTF-8 without a byte order mark, from `encoding`; refuses bytes that are not text in it.
void decode_text(File& file, const std::string& encoding);

}  // namespace hiergraph
