// Pajek networks (Batagelj and Mrvar): *Vertices, then any of *Arcs, *Edges, *Arcslist, *Edgeslist and
// *Matrix.

#include <cmath>

#include "io/formats/graph_tables.h"
#include "io/records.h"
#include "table/numbers.h"

namespace hiergraph {
namespace {

class PajekReader {
 public:
  explicit PajekReader(const GraphFile& input)
      : input_(input), reader_(input.file.bytes, kWhitespace), tables_(input) {}

  RawData read() {
    while (reader_.next()) {
      const FieldSpan fields = reader_.fields();
      if (trim(reader_.text()).starts_with('%')) continue;
      if (reader_.has_stray_quote()) refuse_here("a quote opens and does not close; close or remove it");
      if (!trim(reader_.text()).starts_with('*')) {
        read_line(fields);
      } else if (!start_section(fields)) {
        break;
      }
    }
    if (const Index rows = first_mode_ > 0 ? first_mode_ : count_;
        section_ == "matrix" && matrix_cells_ < rows * (count_ - first_mode_))
      refuse_here("the matrix has fewer values than *Vertices needs; the file may be cut off");
    if (count_ < 0)
      refuse("{} has no line '*Vertices N'; check that it is a Pajek network", input_.file.name);
    check_declared_nodes(input_.file.name, count_, tables_.edges.rows());
    std::vector<bool> is_described(count_ + 1);
    for (const Index v : described_) is_described[v] = true;
    for (Index v = 1; v <= count_; ++v) {
      if (!is_described[v]) tables_.nodes.add_row(1, {std::to_string(described_.emplace_back(v))});
    }
    RawData raw = tables_.finish();
    name_nodes_by_captions(raw);
    if (first_mode_ > 0 && is_bipartite_ && *input_.config.sides != 1) add_sides(raw);
    return raw;
  }

 private:
  [[noreturn]] void refuse_here(std::string_view fault) const {
    refuse("{}, line {}: {}", input_.file.name, reader_.line(), fault);
  }

  Index whole(std::string_view field) const {
    const double value = parse_number(field).value_or(0.5);
    if (value != std::floor(value) || std::abs(value) > 1e15)
      refuse_here(fmt::format("a whole number is expected, not {}", quote(field)));
    return static_cast<Index>(value);
  }

  // By number or, as NetworkX allows, by name.
  std::string vertex(std::string_view field) const {
    if (const NodeId named = parse_number(field) ? kNone : names_.find(field); named != kNone)
      return std::to_string(number_of_name_[named]);
    const Index number = std::abs(whole(field));
    if (number < 1 || number > count_)
      refuse_here(fmt::format("there is no vertex {}; *Vertices declares {}", number, count_));
    return std::to_string(number);
  }

  // In a two-mode network, an edge runs from the first mode to the second, unless --directed keeps its
  // direction.
  void add_edge(std::string source, std::string target, bool directed) {
    if (first_mode_ > 0) {
      if (!*input_.config.directed && whole(source) > first_mode_) std::swap(source, target);
      is_bipartite_ = is_bipartite_ && whole(source) <= first_mode_ && whole(target) > first_mode_ &&
                      (directed || !*input_.config.directed);
    }
    tables_.add_edge(reader_.line(), source, target, directed);
  }

  void add_sides(RawData& raw) const {
    raw.sides = 0;  // inferred from the edges, if an attribute has the name "side"
    if (raw.nodes->find("side") != nullptr) return;
    Column sides{"side"};
    for (const Index v : described_) sides.cells.push_back(v <= first_mode_ ? "source" : "target");
    raw.nodes->columns.push_back(std::move(sides));
    raw.sides = 2;
  }

  // False at the end of the network.
  bool start_section(FieldSpan fields) {
    section_ = lower_case(fields[0].substr(1));
    if (section_ == "network" && count_ < 0) return true;
    if (section_ == "vertices" && count_ < 0) {
      count_ = fields.size() > 1 ? whole(fields[1]) : -1;
      first_mode_ = fields.size() > 2 ? whole(fields[2]) : 0;
      if (count_ < 0 || first_mode_ < 0 || first_mode_ > count_) refuse_here("*Vertices needs their number");
      check_declared_nodes(input_.file.name, count_, std::ssize(input_.file.bytes) / 4);
      return true;
    }
    matrix_cells_ = 0;
    if (section_ == "arcs" || section_ == "edges" || section_ == "arcslist" || section_ == "edgeslist" ||
        section_ == "matrix")
      return true;
    input_.reporter.notice("{}, line {}: {} and what follows are not read", input_.file.name, reader_.line(),
                           quote(fields[0]));
    return false;
  }

  void read_line(FieldSpan fields) {
    if (count_ < 0) refuse_here("a Pajek network starts with '*Vertices N'");
    if (section_ == "vertices") return read_vertex(fields);
    if (section_ == "matrix") return read_matrix_cells(fields);
    if (fields.size() > 1 && fields[0].ends_with(':'))
      fields = fields.subspan(1);  // the number of a relation
    const bool directed = section_.starts_with("arcs");
    if (section_.ends_with("list")) {
      for (const std::string_view target : fields.subspan(1))
        add_edge(vertex(fields[0]), vertex(target), directed);
      return;
    }
    if (fields.size() < 2) refuse_here("an edge needs two vertices");
    add_edge(vertex(fields[0]), vertex(fields[1]), directed);
    const bool weighted = fields.size() > 2 && looks_numeric(fields[2]);
    if (weighted) tables_.edges.set("weight", fields[2]);
    read_pairs(fields.subspan(weighted ? 3 : 2), tables_.edges);
  }

  // Its number, then perhaps a name, coordinates, a shape, and keys with values.
  void read_vertex(FieldSpan fields) {
    const std::string id = vertex(fields[0]);
    described_.push_back(whole(id));
    tables_.nodes.add_row(reader_.line(), {id});
    if (fields.size() == 1) return;
    tables_.set_caption(fields[1]);
    if (names_.add(fields[1]) == std::ssize(number_of_name_)) number_of_name_.push_back(described_.back());
    fields = fields.subspan(2);
    for (const char* axis : {"x", "y", "z"}) {
      if (fields.empty() || !parse_number(fields[0])) break;
      tables_.nodes.set(axis, fields[0]);
      fields = fields.subspan(1);
    }
    read_pairs(fields.subspan(fields.size() % 2), tables_.nodes);
  }

  static void read_pairs(FieldSpan fields, TableBuilder& table) {
    constexpr std::string_view kDrawing = " s_size x_fact y_fact phi r q ic bc bw lc la lr lphi fos font ";
    for (; fields.size() >= 2; fields = fields.subspan(2)) {
      if (!kDrawing.contains(fmt::format(" {} ", fields[0]))) table.set(fields[0], fields[1]);
    }
  }

  // Rows may run over several lines. With two modes, the rows are the first and the columns the second.
  void read_matrix_cells(FieldSpan fields) {
    const Index columns = count_ - first_mode_, rows = first_mode_ > 0 ? first_mode_ : count_;
    for (const std::string_view cell : fields) {
      if (columns == 0 || matrix_cells_ / columns >= rows)
        refuse_here("the matrix has more values than *Vertices allows");
      const Index at = matrix_cells_++;
      if (parse_number(cell) == 0.0) continue;
      add_edge(std::to_string(1 + at / columns), std::to_string(1 + first_mode_ + at % columns),
               first_mode_ == 0);
      tables_.edges.set("weight", cell);
    }
  }

  const GraphFile& input_;
  RecordReader reader_;
  GraphTables tables_;
  std::string section_;
  Index count_ = -1, first_mode_ = 0, matrix_cells_ = 0;
  std::vector<Index> described_;  // the vertex of each row of the node table
  std::vector<Index> number_of_name_;
  bool is_bipartite_ = true;
  Interner names_;
};

}  // namespace

RawData read_pajek(const GraphFile& input) { return PajekReader(input).read(); }

}  // namespace hiergraph
