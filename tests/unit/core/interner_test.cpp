#include "core/interner.h"

#include <set>

#include "support/properties.h"
#include "support/support.h"

namespace hiergraph::test {
namespace {

TEST(SortedOrder, IsNumericOnlyIfAllAreIntegers) {
  EXPECT_THAT(sorted_order(make_strings({"10", "-3", "7", "007", "99999999999999999999999", "-20"})),
              testing::ElementsAre(5, 1, 3, 2, 0, 4));
  EXPECT_THAT(sorted_order(make_strings({"9", "10", "a"})), testing::ElementsAre(1, 0, 2));
}

RC_GTEST_PROP(Interner, GivesBackWhatItNumbered, (const std::vector<std::string>& texts)) {
  const Interner interner(make_strings(texts));
  RC_ASSERT(interner.size() == std::ssize(std::set(texts.begin(), texts.end())));
  for (const std::string& text : texts) RC_ASSERT(interner.strings()[interner.find(text)] == text);
}

}  // namespace
}  // namespace hiergraph::test
