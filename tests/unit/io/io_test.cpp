#include "dataset/schema/edge_table.h"
#include "io/npy.h"
#include "io/records.h"
#include "io/table_reader.h"
#include "support/properties.h"
#include "support/support.h"

namespace hiergraph::test {
namespace {

using testing::ElementsAre;

Table table_of(const std::string& text) {
  Reporter reporter;
  File file{"t.csv", text};
  decode_text(file, "");
  return read_table(file.name, file.bytes, {names_an_edge_table}, reporter);
}

std::vector<std::string> cells_of(const Table& table) {
  std::vector<std::string> cells;
  for (Index row = 0; row < table.rows(); ++row) {
    for (const Column& column : table.columns) cells.emplace_back(column.cells[row]);
  }
  return cells;
}

TEST(ReadTable, GivesTheCleanFilesCells) {
  for (const char* text : {
           "source,target\n1,2\n3,4\n",
           "\xEF\xBB\xBFSource;Target\r\n1;2\r\n3;4",
           "source\ttarget\r1\t2\r3\t4\r",
           "from|to\n1|2\n\n3|4\n\n",
           "\"source\", \"target\"\n\"1\", \"2\"\n 3 , 4 \n",
           "1 2\n3   4  \n",
           "% a comment\n% 2 4 4\n1 2\n% another\n3\t4\n",
           "https://example.org/data\n# Nodes: 4 Edges: 2\n# FromNodeId\tToNodeId\n1\t2\n3\t4\n",
           "#source,target\n1,2\n3,4\n",
           "Edges of March,,\n,,\nsource,target,\n1,2,\n,,\n3,4,\n",
           "Edges, March\nsource,target\n1,2\n3,4\n",
           "sep=;\nsource;target\n1;2\n3;4\n",
           "source,target\n1,2\nsource,target\n3,4\n",
           "person,friend\n1,2\n3,4\n",
       }) {
    EXPECT_THAT(cells_of(table_of(text)), ElementsAre("1", "2", "3", "4")) << text;
  }
}

TEST(ReadTable, KeepsTextThatOnlyLooksLikeSyntax) {
  EXPECT_THAT(cells_of(table_of("source,target\n#tag,\"a,\"\"b\"\"\nc\"\n\"Big\" Jim,'=1+1\n")),
              ElementsAre("#tag", "a,\"b\"\nc", "\"Big\" Jim", "=1+1"));
  EXPECT_THAT(cells_of(table_of("source,target\nNew York,San Jose\n")), ElementsAre("New York", "San Jose"));
  EXPECT_THAT(cells_of(table_of("a;b;0,5\nb;c;1,5\n")), ElementsAre("a", "b", "0,5", "b", "c", "1,5"));
}

TEST(ReadTable, NamesTheLineOfABadRow) {
  EXPECT_THAT([] { table_of("source,target\n\"a\nb\",c\n\nd\ne,f\n"); },
              refuses_with("t.csv, line 5: 1 field where the table has 2"));
  EXPECT_THAT([] { table_of("source,target\na,b\nc,d,e\n"); }, refuses_with("line 3: 3 fields"));
  EXPECT_THAT([] { table_of("source,target\na,\"b\nc,d\n"); }, refuses_with("line 2: a quote opens"));
  EXPECT_THAT([] { table_of("source,target\nZo\xEB,b\n"); }, refuses_with("line 2: this is not UTF-8"));
  EXPECT_EQ(table_of("# note\nsource,target\na,b\n\n\nc,d\n").line(1), 6);
}

RC_GTEST_PROP(ReadTable, GivesATableOrARefusalForAnyText, ()) {
  const auto text = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab12,,;\t \"#\n\n\r")));
  try {
    const Table table = table_of(text);
    for (const Column& column : table.columns) RC_ASSERT(column.cells.size() == table.rows());
  } catch (const InputError& error) {
    RC_ASSERT(std::string(error.what()).starts_with("t.csv, line "));
  }
}

TEST(IsFormula, SparesNumbersAndHandles) {
  for (const char* text : {"=1+1", "+cmd", "-2+3", "@SUM(A1)", "\tx", "-inf"})
    EXPECT_TRUE(is_formula(text)) << text;
  for (const char* text : {"-5", "+1.5", "@alice", "a=b", "-", ""}) EXPECT_FALSE(is_formula(text)) << text;
}

RC_GTEST_PROP(Npy, RoundTripsThroughAZip, (std::uint32_t seed)) {
  const Matrix matrix = random_matrix(*rc::gen::inRange(1, 20), *rc::gen::inRange(1, 40), seed);
  const File file = unpack_one({"m.npz", pack_zip({{"m.npy", to_npy(matrix.view())}})});
  RC_ASSERT(to_sparse(NpyArray(file).matrix().view()) == to_sparse(matrix.view()));
}

TEST(Npy, RefusesEveryCutOffFile) {
  const std::string whole = to_npy(random_matrix(2, 3, 1).view());
  for (std::size_t size = 0; size < whole.size(); ++size) {
    const File file{"m.npy", whole.substr(0, size)};
    EXPECT_THAT([&] { NpyArray(file).matrix(); }, refuses_with("m.npy")) << size;
  }
}

}  // namespace
}  // namespace hiergraph::test
