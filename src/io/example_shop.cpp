#include "io/example_shop.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <map>

#include "core/random.h"

namespace hiergraph {
namespace {

constexpr std::chrono::year_month_day kShopOpeningDate = std::chrono::year(2023) / 1 / 1;
constexpr int kShopDayCount = 731, kShopCustomerCount = 800, kShopProductCount = 60, kMinutesPerDay = 1440;
constexpr auto kShopCategories =
    std::to_array<std::string_view>({"coffee", "tea", "snacks", "cookware", "books"});

std::string format_shop_date(int day) {
  const std::chrono::year_month_day date = std::chrono::sys_days(kShopOpeningDate) + std::chrono::days(day);
  return fmt::format("{}-{:02}-{:02}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()));
}

// A customer orders at a steady rate until leaving for good. A fragile product often arrives damaged, which
// causes a ticket and a low rating, and leaving is much more likely in the weeks after a complaint.
class ShopSimulation {
 public:
  ExampleShop generate_shop() {
    std::string products = "product_id,category,price\n";
    for (int product = 0; product < kShopProductCount; ++product) {
      is_fragile_.push_back(random_.uniform() < 0.2);
      const double price =
          std::exp(2 + 0.3 * static_cast<double>(product % kShopCategories.size()) + 0.4 * random_.normal());
      products += fmt::format("{},{},{:.2f}\n", product + 1,
                              kShopCategories.at(product % kShopCategories.size()), price);
    }
    for (int customer = 1; customer <= kShopCustomerCount; ++customer) simulate_customer(customer);
    return {{{"example:shop/customers.csv", customers_},
             {"example:shop/orders.csv",
              format_events("order_id,date,customer_id,product_id,quantity,rating\n", orders_)},
             {"example:shop/products.csv", products},
             {"example:shop/tickets.csv", format_events("ticket_id,date,customer_id,topic\n", tickets_)}},
            {"example:shop-churn/labels.csv", format_labels()}};
  }

 private:
  using Events = std::multimap<int, std::string>;  // the cells of rows, by their minute

  static std::string format_events(std::string text, const Events& events) {
    for (int id = 0; const auto& [minute, cells] : events)
      text += fmt::format("{},{} {:02}:{:02}:00,{}\n", ++id, format_shop_date(minute / kMinutesPerDay),
                          minute / 60 % 24, minute % 60, cells);
    return text;
  }

  void add_event(Events& events, int day, std::string cells) {
    if (day < kShopDayCount)
      events.emplace(day * kMinutesPerDay + 7 * 60 + random_.below(15 * 60), std::move(cells));
  }

  void simulate_customer(int customer) {
    constexpr auto kRegions = std::to_array<std::string_view>({"north", "east", "south", "west"});
    const int signup_day = (customer - 1) * (kShopDayCount - 60) / kShopCustomerCount;
    const bool is_member = random_.uniform() < 0.3;
    const int favorite_category = random_.below(std::ssize(kShopCategories));
    const double order_rate = (is_member ? 0.11 : 0.08) * std::exp(0.4 * random_.normal());
    const std::string_view region = kRegions.at(random_.below(std::ssize(kRegions)));
    customers_ += fmt::format("{},{},{},{}\n", customer, format_shop_date(signup_day), region,
                              is_member ? "member" : "basic");
    std::vector<int>& order_days = order_days_.emplace_back();
    double dissatisfaction = 0;
    for (int day = signup_day; day < kShopDayCount && random_.uniform() >= 0.001 + 0.012 * dissatisfaction;
         ++day) {
      dissatisfaction *= 0.97;
      if (random_.uniform() < 0.002) add_event(tickets_, day, fmt::format("{},question", customer));
      if (day > signup_day && random_.uniform() >= order_rate * std::exp(-dissatisfaction)) continue;
      const int category_count = std::ssize(kShopCategories);
      const int category = random_.uniform() < 0.7 ? favorite_category : random_.below(category_count);
      const int product = category + category_count * random_.below(kShopProductCount / category_count);
      const bool is_damaged = random_.uniform() < (is_fragile_[product] ? 0.3 : 0.02);
      const int quantity = 1 + random_.below(3),
                rating = is_damaged ? 1 + random_.below(2) : 3 + random_.below(3);
      order_days.push_back(day);
      add_event(orders_, day, fmt::format("{},{},{},{}", customer, product + 1, quantity, rating));
      if (!is_damaged) continue;
      dissatisfaction += 1;
      add_event(tickets_, day + 1 + random_.below(3), fmt::format("{},damage", customer));
    }
  }

  // A customer is active at a date if there was an order in the 90 days before it.
  std::string format_labels() const {
    std::string text = "customer_id,date,label\n";
    for (int month = 2; month < 24; ++month) {
      const auto day =
          static_cast<int>((std::chrono::sys_days(kShopOpeningDate + std::chrono::months(month)) -
                            std::chrono::sys_days(kShopOpeningDate))
                               .count());
      for (int customer = 0; const std::vector<int>& days : order_days_) {
        const auto has_order = [&](int begin, int end) {
          return std::ranges::lower_bound(days, begin) != std::ranges::lower_bound(days, end);
        };
        ++customer;
        if (has_order(day - 90, day))
          text +=
              fmt::format("{},{},{}\n", customer, format_shop_date(day), has_order(day, day + 30) ? 0 : 1);
      }
    }
    return text;
  }

  Random random_{0, "shop"};
  std::vector<bool> is_fragile_;
  std::string customers_ = "customer_id,signup_date,region,plan\n";
  Events orders_, tickets_;
  std::vector<std::vector<int>> order_days_;  // of each customer, ascending
};

}  // namespace

ExampleShop generate_example_shop() { return ShopSimulation().generate_shop(); }

}  // namespace hiergraph
