#include "io/examples.h"

#include <array>
#include <cmath>

#include "core/error.h"
#include "core/random.h"
#include "core/text.h"
#include "io/example_shop.h"

namespace hiergraph {
namespace {

// The 20 x 20 grid on which the HC-GNN paper predicts links.
std::vector<File> grid() {
  constexpr int kSide = 20;
  std::string edges = "source,target\n";
  for (int v = 0; v < kSide * kSide; ++v) {
    if (v % kSide + 1 < kSide) edges += fmt::format("{},{}\n", v, v + 1);
    if (v + kSide < kSide * kSide) edges += fmt::format("{},{}\n", v, v + kSide);
  }
  return {{"example:grid/edges.csv", edges}};
}

// Who writes to whom, in teams within departments within divisions. Some people work for another
// division than their team does, which only their own columns show. Half of the people have a known division.
std::vector<File> company() {
  constexpr auto kDivisions =
      std::to_array<std::string_view>({"engineering", "operations", "research", "sales"});
  constexpr auto kOffices = std::to_array<std::string_view>({"Lagos", "Lisbon", "Osaka", "Quito"});
  constexpr int kTeam = 12, kDepartment = 6 * kTeam, kDivision = 5 * kDepartment, kCompany = 4 * kDivision;
  struct Circle {
    int size;
    double contacts;  // that a person has in it, on average
  };
  constexpr auto kCircles =
      std::to_array<Circle>({{kTeam, 2.2}, {kDepartment, 0.6}, {kDivision, 0.3}, {kCompany, 0.3}});

  Random random(0, "company");
  const auto id = [](int person) {
    return fmt::format("emp-{:04}", person * 541 % kCompany);
  };  // hides the teams
  std::string nodes = "id,label,office,years,salary,remote\n", edges = "source,target,weight\n";
  for (int person = 0; person < kCompany; ++person) {
    const int division = random.uniform() < 0.35 ? random.below(std::ssize(kDivisions)) : person / kDivision;
    const int office = random.uniform() < 0.5 ? division : random.below(std::ssize(kOffices));
    const int years = random.below(15);
    const double salary =
        std::round(40 * std::exp(0.03 * years + 0.15 * division + 0.15 * random.normal())) * 1000;
    const bool labelled = random.uniform() < 0.5, years_known = random.uniform() < 0.95,
               remote = random.uniform() < 0.3;
    nodes += fmt::format("{},{},{},{},{},{}\n", id(person), labelled ? kDivisions.at(division) : "",
                         kOffices.at(office), years_known ? std::to_string(years) : "", salary,
                         remote ? "yes" : "no");
    for (const Circle& circle : kCircles) {
      for (int left = static_cast<int>(circle.contacts + random.uniform()); left > 0; --left) {
        const int other = person / circle.size * circle.size + random.below(circle.size);
        const int messages = 1 + random.below(circle.size == kTeam ? 9 : 5);
        if (other != person) edges += fmt::format("{},{},{}\n", id(person), id(other), messages);
      }
    }
  }
  return {{"example:company/edges.csv", edges}, {"example:company/nodes.csv", nodes}};
}

// Rings, trees, grids and pairs of cliques, with a few stray edges. Each node has a colour that means
// nothing.
std::vector<File> shapes() {
  constexpr auto kShapes = std::to_array<std::string_view>({"ring", "tree", "grid", "cliques"});
  constexpr auto kColours = std::to_array<std::string_view>({"red", "green", "blue"});
  constexpr int kGraphs = 240;
  Random random(0, "shapes");
  std::string graphs = "graph,label\n", nodes = "id,graph,colour\n", edges = "source,target\n";
  for (int g = 0; g < kGraphs; ++g) {
    const std::string_view shape = kShapes.at(g % kShapes.size());
    const int size = 12 + 4 * random.below(6);
    const auto join = [&](int v, int u) { edges += fmt::format("g{0:03}-{1},g{0:03}-{2}\n", g, v, u); };
    graphs += fmt::format("g{:03},{}\n", g, shape);
    for (int v = 0; v < size; ++v) {
      nodes +=
          fmt::format("g{0:03}-{1},g{0:03},{2}\n", g, v, kColours.at(random.below(std::ssize(kColours))));
      if (shape == "ring") join(v, (v + 1) % size);
      if (shape == "tree" && v > 0) join(v, random.below(v));
      if (shape == "grid" && v % 4 > 0) join(v, v - 1);
      if (shape == "grid" && v >= 4) join(v, v - 4);
      for (int u = v % 2; shape == "cliques" && u < v; u += 2) join(v, u);
    }
    for (int stray = 1 + random.below(size / 3); stray > 0; --stray) {
      const int v = random.below(size);
      join(v, (v + 1 + random.below(size - 1)) % size);
    }
  }
  return {{"example:shapes/edges.csv", edges},
          {"example:shapes/nodes.csv", nodes},
          {"example:shapes/graphs.csv", graphs}};
}

}  // namespace

std::vector<File> example_files(std::string_view name) {
  if (name == "company") return company();
  if (name == "grid") return grid();
  if (name == "shapes") return shapes();
  if (name == "shop") return generate_example_shop().tables;
  if (name == "shop-churn") return {generate_example_shop().churn_labels};
  refuse("there is no example {}; use example:company, example:grid, example:shapes or example:shop",
         quote(name));
}

}  // namespace hiergraph
