#include "io/table_rows.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <exception>
#include <utility>

#include "core/error.h"
#include "core/pages.h"
#include "core/parallel.h"
#include "io/records.h"

namespace hiergraph {
namespace {

constexpr std::size_t kPieceBytes = 1 << 20;
constexpr Index kPiecesPerThread = 16;  // between two discards of the text

// Reads up to 8 digits at once (Lemire, 2021). Returns how many there were; 0 also for a leading zero.
inline int read_digits(const char* at, NodeId& number) {
  std::uint64_t word = 0;
  std::memcpy(&word, at, sizeof(word));
  word ^= 0x3030303030303030;
  const int count = std::countr_zero((word | (word + 0x0606060606060606)) & 0xf0f0f0f0f0f0f0f0) / 8;
  if (count == 0 || (count > 1 && *at == '0')) return 0;
  word <<= 64 - 8 * count;
  word = (word * 2561) >> 8 & 0x00ff00ff00ff00ff;
  word = (word * 6553601) >> 16 & 0x0000ffff0000ffff;
  number = static_cast<NodeId>((word * 42949672960001) >> 32);
  return count;
}

// Whole lines of the text, and the rows in them.
class Piece {
 public:
  Piece(std::string_view text, const RowFormat& format, const Table& table)
      : text(text), columns(table.columns.size()), format_(format), table_(table) {}

  void read(Index first_line) {
    const Index width = std::ssize(columns);
    if (line_count * width > 1'000'000 + 16 * std::ssize(text))
      refuse("{} has {}, far more than its rows fill; remove the empty ones", table_.name,
             counted(width, "column"));
    for (CellsPiece& column : columns) column.reserve(std::min(line_count + 1, std::ssize(text) / width));
    RecordReader reader(text, table_.delimiter, first_line);
    while (true) {
      if (reader.next_line() > format_.after_line) read_plain_numbers(reader);
      if (!reader.next(format_.keeps_blanks)) return;
      if (reader.line() > format_.after_line) add(reader);
    }
  }

  std::string_view text;
  Index line_count = 0, rows = 0;
  std::vector<CellsPiece> columns;
  std::vector<std::pair<Index, Index>> line_jumps;
  std::array<Index, 2> doubted{};  // the first line like a comment that was kept; that was passed over
  bool ends_in_quotes = false;
  std::exception_ptr error;

 private:
  void count_rows(Index line, Index count) {
    if (line != expected_line_) line_jumps.emplace_back(rows, line);
    expected_line_ = line + count;
    rows += count;
  }

  // A short cut through the lines that hold nothing but plain whole numbers, as most edge lists do.
  void read_plain_numbers(RecordReader& reader) {
    constexpr Index kMaxWidth = 8, kMaxField = 10;  // eight digits, a delimiter and a space
    const Index width = std::ssize(columns);
    if (width > kMaxWidth || !std::ranges::all_of(columns, &CellsPiece::holds_numbers)) return;
    const char delimiter = table_.delimiter, other = delimiter == kWhitespace ? '\t' : delimiter;
    const auto read_line = [&](const char* at) -> const char* {
      std::array<NodeId, kMaxWidth> numbers;
      for (Index c = 0; c < width; ++c) {
        const int digits = read_digits(at, numbers[c]);
        at += digits;
        const bool last = c + 1 == width;
        if (last && *at == '\r') ++at;
        if (digits == 0 || (last ? *at != '\n' : *at != delimiter && *at != other)) return nullptr;
        at += !last && at[1] == ' ' ? 2 : 1;
      }
      for (Index c = 0; c < width; ++c) columns[c].add_number(numbers[c]);
      return at;
    };
    const char *at = reader.rest().data(), *end = at + reader.rest().size();
    Index lines = 0;
    for (const char* next = nullptr; end - at > kMaxField * width && (next = read_line(at)) != nullptr;
         at = next)
      ++lines;
    if (lines > 0) count_rows(reader.next_line(), lines);
    reader.skip_to(at, lines);
  }

  // "#tag,#other" is a row of data; "# a note" is not.
  bool is_comment(const RecordReader& reader) const {
    const std::string_view first = reader.fields()[0];
    return format_.numeric_start || reader.fields().size() != columns.size() || first.size() <= 1 ||
           std::string_view("#% \t").contains(first[1]);
  }

  void add(const RecordReader& reader) {
    std::span<const std::string_view> fields = reader.fields();
    const Index width = std::ssize(columns);
    if (table_.delimiter == kWhitespace && std::ssize(fields) > width && fields[width].starts_with('#'))
      fields = fields.first(width);
    if (starts_like_comment(reader.text())) {
      if (fields.size() > 1 && fields.size() == format_.header.size() &&
          fields[0].ends_with(format_.header[0]) &&
          std::ranges::equal(fields.subspan(1), format_.header.subspan(1)))
        return;  // a repeated header
      const bool comment = is_comment(reader),
                 leads_the_file = format_.header.empty() && reader.line() <= last_leading_line_ + 1;
      if (leads_the_file && comment) last_leading_line_ = reader.line();
      if (Index& first = doubted[comment ? 1 : 0];
          first == 0 && std::ssize(fields) == width && !(comment && leads_the_file))
        first = reader.line();
      if (comment) return;
    }
    if (reader.has_stray_quote()) {
      ends_in_quotes = true;
      refuse("{}, line {}: a quote opens and does not close; close or remove it", table_.name, reader.line());
    }
    if (std::ranges::equal(fields, format_.header)) return;  // files joined end to end
    if (std::ssize(fields) < (format_.header.empty() ? width : filled_width(format_.header)) ||
        filled_width(fields) > width) {
      refuse(
          "{}, line {}: {} where the table has {}: {}. Correct the row, and put quotes around text that "
          "holds the delimiter{}",
          table_.name, reader.line(), counted(std::ssize(fields), "field"), width,
          quote(trim(reader.text().substr(0, reader.text().find_first_of("\r\n")))), format_.ragged_row_hint);
    }
    count_rows(reader.line(), 1);
    for (Index i = 0; i < width; ++i) {
      const std::string_view cell = i < std::ssize(fields) ? fields[i] : "";
      columns[i].add(cell.starts_with('\'') && needs_apostrophe(cell) ? cell.substr(1) : cell);
    }
  }

  const RowFormat& format_;
  const Table& table_;
  Index expected_line_ = -1, last_leading_line_ = 0;
};

// A cut may fall within quotes. The piece before it then ends in an open quote, and the rest is read again as
// one.
std::vector<Piece> read_pieces(std::string_view text, const RowFormat& format, const Table& table) {
  std::vector<Piece> pieces;
  const std::size_t size = std::max(kPieceBytes, 4096 * table.columns.size());
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end) {
    end = std::min(text.find('\n', begin + size), text.size() - 1) + 1;
    pieces.emplace_back(text.substr(begin, end - begin), format, table);
  }
  parallel_for(std::ssize(pieces), [&](Index i) { pieces[i].line_count = count_lines(pieces[i].text); });
  std::vector<Index> first_lines{1};
  for (const Piece& piece : pieces) first_lines.push_back(first_lines.back() + piece.line_count);
  auto failed = pieces.begin();
  for (Index first = 0, count = 0; failed == pieces.begin() + first && failed != pieces.end();
       first += count) {
    count = std::min(kPiecesPerThread * thread_count(), std::ssize(pieces) - first);
    parallel_for(count, [&](Index i) {
      try {
        pieces[first + i].read(first_lines[first + i]);
      } catch (const InputError&) {
        pieces[first + i].error = std::current_exception();
      }
    });
    failed = std::find_if(failed, failed + count, [](const Piece& piece) { return piece.error != nullptr; });
    if (format.spends_text && failed != pieces.end()) {
      const char* start = pieces[first].text.data();
      discard_pages(start, failed->text.data() - start);
    }
  }
  if (failed == pieces.end()) return pieces;
  if (!failed->ends_in_quotes) std::rethrow_exception(failed->error);
  const Index kept = failed - pieces.begin();
  const std::string_view rest = text.substr(failed->text.data() - text.data());
  while (std::ssize(pieces) > kept) pieces.pop_back();
  pieces.emplace_back(rest, format, table).line_count = first_lines.back() - first_lines[kept];
  pieces.back().read(first_lines[kept]);
  return pieces;
}

}  // namespace

void read_rows(std::string_view text, const RowFormat& format, Table& table, Reporter& reporter) {
  if (table.columns.empty()) return;
  if (std::ssize(table.columns) > kMaxColumns)
    refuse("{} has {}, and the limit is {}; give so many features as a matrix", table.name,
           counted(std::ssize(table.columns), "column"), with_commas(kMaxColumns));
  std::vector<std::vector<CellsPiece>> columns(table.columns.size());
  std::array<bool, 2> noticed{};
  Index rows = 0;
  for (Piece& piece : read_pieces(text, format, table)) {
    for (const auto& [row, line] : piece.line_jumps) table.line_jumps.emplace_back(rows + row, line);
    rows += piece.rows;
    for (std::size_t c = 0; c < columns.size(); ++c) columns[c].push_back(std::move(piece.columns[c]));
    for (std::size_t kind = 0; kind < 2; ++kind) {
      if (piece.doubted[kind] == 0 || std::exchange(noticed[kind], true)) continue;
      reporter.notice("{}, line {}, and any like it: {}", table.name, piece.doubted[kind],
                      kind == 1 ? "passed over as a comment; if it is a row, put its first field in quotes"
                                : "read as a row; if it is a comment, put a space after its first character");
    }
  }
  if (rows > INT32_MAX)
    refuse("{} has {}, and the limit is {}", table.name, counted(rows, "row"), with_commas(INT32_MAX));
  std::vector<Cells> cells = CellsPiece::join(std::move(columns));
  for (std::size_t c = 0; c < cells.size(); ++c) table.columns[c].cells = std::move(cells[c]);
}

}  // namespace hiergraph
