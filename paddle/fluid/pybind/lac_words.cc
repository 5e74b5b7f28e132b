#include "paddle/fluid/pybind/lac_words.h"

#include <algorithm>
#include <utility>

namespace scull::lac {

std::vector<Word> WordsOf(std::span<const Mark> marks) {
  std::vector<Word> words;
  for (size_t i = 0; i < marks.size(); ++i) {
    const Mark& mark = marks[i];
    if (i == 0 || mark.starts_word) words.push_back({i, i, mark.label, mark.weight});
    Word& word = words.back();
    word = {word.start, i + 1, mark.label, std::max(word.weight, mark.weight)};
  }
  return words;
}

void Phrases::Add(std::u32string_view text, std::vector<Part> parts) {
  phrases_.push_back(std::move(parts));
  indexes_.Set(text, std::ssize(phrases_) - 1);
}

void Phrases::Override(std::u32string_view text, std::span<Mark> marks) const {
  for (size_t place = 0; place < text.size();) {
    const std::vector<Part>* longest = nullptr;
    indexes_.ForEachPrefix(text.substr(place),
                           [&](size_t, int64_t index) { longest = &phrases_[index]; });
    if (longest == nullptr) {
      ++place;
      continue;
    }
    for (const Part& part : *longest) {
      for (size_t i = 0; i < part.length; ++i, ++place) {
        marks[place].starts_word = i == 0;
        marks[place].label = part.label.value_or(marks[place].label);
      }
    }
    if (place < text.size()) marks[place].starts_word = true;
  }
}

}  // namespace scull::lac
