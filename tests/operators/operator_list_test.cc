// Keeps docs/operators.md true.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <set>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "paddle/fluid/framework/io/pir_operators.h"
#include "paddle/fluid/operators/builtin_operators.h"

namespace scull {
namespace {

// Sentences such as "relu: yes", so that a failure says which rows to mend.
using Facts = std::multiset<std::string>;

std::string Fact(std::string_view type, std::string_view detail) {
  return std::string(type).append(": ").append(detail);
}

struct Page {
  Facts gradients;
  Facts pir_names;
};

Page ReadPage() {
  std::ifstream file(SCULL_OPERATORS_PAGE);
  EXPECT_TRUE(file.is_open()) << SCULL_OPERATORS_PAGE;
  Page page;
  bool has_pir_column = false;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("| Operator |")) has_pir_column = line.ends_with("| In PIR |");
    if (!line.starts_with("| `")) continue;
    for (char& c : line) {
      if (c == '|' || c == '`' || c == ',') c = ' ';
    }
    std::istringstream words(line);
    std::string type;
    std::string gradient;
    words >> type >> gradient;
    page.gradients.insert(Fact(type, gradient));
    for (std::string name; has_pir_column && words >> name;) {
      page.pir_names.insert(Fact(type, name));
    }
  }
  return page;
}

void ExpectSameFacts(Facts on_page, const Facts& in_code) {
  std::vector<std::string> missing;
  for (const std::string& fact : in_code) {
    if (on_page.extract(fact).empty()) missing.push_back(fact);
  }
  EXPECT_THAT(missing, testing::IsEmpty()) << "the page lacks these";
  EXPECT_THAT(on_page, testing::IsEmpty()) << "the page has these, and the code does not";
}

TEST(OperatorList, HasEveryOperatorAndItsGradient) {
  const Registry& registry = operators::BuiltinOperators();
  Facts gradients;
  for (const std::string& type : registry.Types()) {
    const Gradient* rule = registry.GradientOf(type);
    gradients.insert(Fact(type, rule == nullptr ? "no" : rule->of.empty() ? "constant" : "yes"));
  }
  ExpectSameFacts(ReadPage().gradients, gradients);
}

TEST(OperatorList, HasEveryNameInPir) {
  // The reader's table has no operators with bodies.
  Facts names = {Fact("if", "if"), Fact("while", "while")};
  for (const io::PirOperator& row : io::PirOperators()) names.insert(Fact(row.type, row.name));
  ExpectSameFacts(ReadPage().pir_names, names);
}

}  // namespace
}  // namespace scull
