// Cuts Chinese sentences into words with Baidu's LAC segmenter, a BiGRU and a CRF that PaddlePaddle
// saved. tools/demo fetches the model and runs this.
//
//   $ segment seg_model 百度是一家高科技公司
//   百度/是/一家/高科技/公司
#include <bit>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "paddle/fluid/inference/model.h"

namespace {

using Strings = std::vector<std::string>;

// Calls visit(first, second) on each line of two fields with a tab between them. A byte order mark,
// blank lines and the blanks around a line are passed over, but the second field may be a space.
template <typename Visitor>
void ReadTable(const std::string& path, const Visitor& visit) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  constexpr std::string_view kBlanks = " \t\r";
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path);
  if (file.peek() == EOF) throw std::runtime_error(path + " is empty");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
    line.erase(0, line.find_first_not_of(kBlanks));
    if (line.empty()) continue;
    const size_t tab = line.find('\t');
    std::string second = line.substr(tab + 1);
    second.erase(second.find_last_not_of(kBlanks) + 1);
    if (tab == std::string::npos || second.find('\t') != std::string::npos) {
      throw std::runtime_error(path + " has a line that is not two fields with a tab between them");
    }
    visit(line.substr(0, tab), second.empty() ? " " : second);
  }
}

// In UTF-8, the leading ones of a character's first byte count its bytes; the others start with 10.
size_t FirstCharacterSize(std::string_view text) {
  const size_t size = std::countl_one<unsigned char>(text[0]);
  if (size == 0) return 1;
  bool valid = size >= 2 && size <= 4 && size <= text.size();
  char32_t code = text[0] & (0x7f >> size);
  for (size_t i = 1; valid && i < size; ++i) {
    valid = (text[i] & 0xc0) == 0x80;
    code = code << 6 | (text[i] & 0x3f);
  }
  constexpr char32_t kLeastOfSize[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  if (valid && code >= kLeastOfSize[size] && code <= 0x10ffff && !surrogate) return size;
  throw std::runtime_error("the text is not valid UTF-8");
}

Strings SplitCharacters(std::string_view text) {
  Strings characters;
  for (; !text.empty(); text.remove_prefix(characters.back().size())) {
    characters.emplace_back(text.substr(0, FirstCharacterSize(text)));
  }
  return characters;
}

class Segmenter {
 public:
  explicit Segmenter(const std::string& folder) : model_(folder + "/model") {
    ReadTable(folder + "/conf/word.dic",
              [&](const auto& id, const auto& character) { ids_[character] = std::stoll(id); });
    ReadTable(folder + "/conf/q2b.dic",
              [&](const auto& variant, const auto& usual) { usual_forms_[variant] = usual; });
  }

  Strings Cut(const std::string& sentence) const {
    const Strings characters = SplitCharacters(sentence);
    if (characters.empty()) return {};
    std::vector<int64_t> ids;
    for (const std::string& character : characters) ids.push_back(IdOf(character));

    // One sequence: the rows from 0 to `count`. A batch would have more rows and more offsets.
    const int64_t count = std::ssize(ids);
    const scull::Tensor input = scull::Tensor::Borrow(ids.data(), {count, 1}).WithLod({{0, count}});
    const scull::TensorMap outputs = model_.Run({{"words", input}});
    const auto tags = outputs.at(model_.outputs()[0].name).values<int64_t>();

    Strings words;
    for (int64_t i = 0; i < count; ++i) {
      if (i == 0 || tags[i] == kBegin || tags[i] == kSingle) words.emplace_back();
      words.back() += characters[i];
    }
    return words;
  }

 private:
  // A character's place in its word.
  enum Tag { kBegin, kInside, kEnd, kSingle };

  int64_t IdOf(const std::string& character) const {
    const auto usual = usual_forms_.find(character);
    const auto id = ids_.find(usual != usual_forms_.end() ? usual->second : character);
    return id != ids_.end() ? id->second : ids_.at("OOV");
  }

  scull::Model model_;
  std::unordered_map<std::string, int64_t> ids_;
  std::unordered_map<std::string, std::string> usual_forms_;  // of full-width and traditional ones
};

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) {
    std::cerr << "Usage: segment SEG_MODEL_FOLDER SENTENCE...\n";
    return 2;
  }
  try {
    const Segmenter segmenter(argv[1]);
    for (const std::string& sentence : Strings(argv + 2, argv + argc)) {
      const Strings words = segmenter.Cut(sentence);
      for (size_t i = 0; i < words.size(); ++i) std::cout << (i > 0 ? "/" : "") << words[i];
      std::cout << '\n';
    }
  } catch (const std::exception& error) {
    std::cerr << "segment: " << error.what() << '\n';
    return 1;
  }
}
