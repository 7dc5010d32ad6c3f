#include "core/config.h"

#include "support/support.h"

namespace hiergraph::test {
namespace {

TEST(Options, RefuseValuesOutsideTheirRangeOrChoices) {
  Options options;
  options.learning_rate = -1;
  EXPECT_THAT([&] { options.validate(); }, refuses_with("`learning_rate` cannot be -1"));
  options.uses_flag_names = true;
  EXPECT_THAT([&] { options.validate(); }, refuses_with("--learning-rate cannot be -1"));
  options = {};
  options.encoder = "cnn";
  EXPECT_THAT([&] { options.validate(); }, refuses_with("use one of gcn, sage"));
}

TEST(Options, OnlyWholeFlagsAreRespelled) {
  EXPECT_EQ(spell_option_names({}, "'--top' in a--top: pass --top, --top-overall (--for) or --tops"),
            "'--top' in a--top: pass `top`, `top_overall` (`for_`) or --tops");
}

TEST(Config, HasTypedValuesAndRemembersWhichWereGiven) {
  Options options;
  options.encoder = "gcnii";
  options.row_scaling = "none";
  options.header = "no";
  options.hierarchy = "groups.csv";
  options.width = 7;
  const Config config = Config::from_options(options);
  EXPECT_EQ(*config.encoder, EncoderKind::kGcnii);
  EXPECT_EQ(*config.row_scaling, RowScaling::kAsRead);
  EXPECT_EQ(*config.header, HeaderRow::kNo);
  EXPECT_EQ(*config.date_order, DateOrder::kInferred);
  EXPECT_EQ(*config.hierarchy, (HierarchySource{HierarchyKind::kTable, "groups.csv"}));
  EXPECT_FALSE(config.layers.given());
  EXPECT_EQ(config.to_options(), options);
}

}  // namespace
}  // namespace hiergraph::test
