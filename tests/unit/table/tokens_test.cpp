#include "table/tokens.h"

#include "support/support.h"

namespace hiergraph::test {
namespace {

TEST(TokenCache, TokenizesAColumnOnce) {
  const Column column{"text", Cells(make_strings({"Caf\u00E9, cafe\u0301 bar", "", "BAR-7"}))};
  TokenCache cache;
  const TokenizedColumn& text = cache.tokenize(column);
  EXPECT_EQ(text.words, make_strings({"caf\u00E9", "bar", "7"}));
  EXPECT_THAT(text.rows.offsets, testing::ElementsAre(0, 2, 2, 4));
  EXPECT_THAT(text.rows.indices, testing::ElementsAre(0, 1, 1, 2));
  EXPECT_EQ(&cache.tokenize(column), &text);
}

}  // namespace
}  // namespace hiergraph::test
