// Trains on tables in memory, saves and loads the model, and predicts from several threads at once.

#include <hiergraph/hiergraph.h>

#include <future>
#include <iostream>
#include <vector>

namespace hg = hiergraph;

int main() try {
  using Texts = std::vector<std::string_view>;
  hg::Options options;
  options.inputs["mails"]
      .add("source", Texts{"ann", "ann", "bo", "cy", "di", "di", "ed"})
      .add("target", Texts{"bo", "cy", "cy", "di", "ed", "flo", "flo"});
  options.inputs["people"].add("id", Texts{"ann", "flo"}).add("label", Texts{"sales", "research"});
  options.nodes = "people";
  const hg::Data data = hg::Data::read("mails", options);

  hg::Model::train_nodes(data).model.save("teams.hg");
  const hg::Model model = hg::Model::load("teams.hg");

  std::vector<std::future<hg::Output>> answers(4);
  for (auto& answer : answers) answer = std::async(std::launch::async, [&] { return model.predict(data); });
  for (auto& answer : answers) {
    const hg::ResultTable table = answer.get().table;
    const auto &ids = table.column<std::string>("id"), &labels = table.column<std::string>("label");
    for (std::size_t row = 0; row < table.rows(); ++row) std::cout << ids[row] << '=' << labels[row] << ' ';
    std::cout << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
