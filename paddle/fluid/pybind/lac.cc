// The whole way from texts to answers for scull.lac. In Python, the work around the networks would
// add half to their time on one sentence.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <string>
#include <unordered_map>

#include "paddle/fluid/inference/model.h"
#include "paddle/fluid/platform/enforce.h"
#include "paddle/fluid/pybind/bindings.h"
#include "paddle/fluid/pybind/lac_tokenizer.h"
#include "paddle/fluid/pybind/lac_words.h"
#include "paddle/fluid/pybind/long_call.h"

namespace scull::python {
namespace {

// Not by way of UTF-8, which cannot hold the lone surrogates that a str may have.
std::u32string CodePoints(const nb::str& text) {
  std::u32string points(PyUnicode_GetLength(text.ptr()), 0);
  for (size_t i = 0; i < points.size(); ++i) {
    points[i] = PyUnicode_ReadChar(text.ptr(), static_cast<Py_ssize_t>(i));
  }
  return points;
}

nb::str Substring(const nb::str& text, const lac::Word& word) {
  PyObject* part = PyUnicode_Substring(text.ptr(), static_cast<Py_ssize_t>(word.start),
                                       static_cast<Py_ssize_t>(word.end));
  if (part == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(part);
}

// The model's one output, which has an integer for each token.
Tensor Classify(const Model& model, const TensorMap& inputs) {
  const TensorMap outputs = model.Run(inputs);
  SCULL_ENFORCE(
      outputs.size() == 1 && outputs.begin()->second.numel() == inputs.begin()->second.numel(),
      "a LAC model must have one output, with a number for each token");
  return outputs.begin()->second;
}

class Lac {
 public:
  // Without `words`, an answer is only words. With a ranker, it has weights as well as labels.
  Lac(const Model& tagger, const Model* ranker, const nb::dict& ids, int64_t unknown_id,
      const nb::dict& tags, const std::optional<std::vector<nb::str>>& words, double piece_cost)
      : tagger_(tagger), ranker_(ranker) {
    for (const auto [token, id] : ids) {
      tokenizer_.vocabulary.Set(CodePoints(nb::str(token)), nb::cast<int64_t>(id));
    }
    tokenizer_.unknown_id = unknown_id;
    tokenizer_.piece_cost = piece_cost;
    if (words) {
      lac::Trie& trie = tokenizer_.words.emplace();
      for (const nb::str& word : *words) trie.Set(CodePoints(word), 0);
    }
    for (const auto [id, tag] : tags) {
      const auto [starts_word, label] = nb::cast<std::pair<bool, nb::str>>(tag);
      marks_[nb::cast<int64_t>(id)] = {starts_word, AddLabel(label), 0};
    }
  }

  void AddPhrase(const std::vector<std::pair<nb::str, nb::str>>& words_and_labels) {
    std::u32string text;
    std::vector<lac::Phrases::Part> parts;
    for (const auto& [word, label] : words_and_labels) {
      const std::u32string points = CodePoints(word);
      if (points.empty()) continue;
      text += points;
      parts.push_back({points.size(), std::nullopt});
      if (nb::len(label) > 0) parts.back().label = AddLabel(label);
    }
    phrases_.Add(text, std::move(parts));
  }

  nb::list Run(const std::vector<nb::str>& texts) const {
    std::vector<std::u32string> points;
    points.reserve(texts.size());
    for (const nb::str& text : texts) points.push_back(CodePoints(text));
    std::vector<lac::Mark> marks;
    {
      // This reads nothing that AddPhrase changes.
      const LongCall unlocked;
      marks = MarkCharacters(points);
    }
    nb::list answers;
    for (size_t i = 0, start = 0; i < texts.size(); start += points[i++].size()) {
      const auto of_text = std::span(marks).subspan(start, points[i].size());
      phrases_.Override(points[i], of_text);
      answers.append(Answer(texts[i], lac::WordsOf(of_text)));
    }
    return answers;
  }

  // The id of each token, and its length in characters.
  std::pair<std::vector<int64_t>, std::vector<size_t>> Tokenize(const nb::str& text) const {
    lac::Tokens tokens;
    tokenizer_.Append(CodePoints(text), tokens);
    return {std::move(tokens.ids), std::move(tokens.lengths)};
  }

 private:
  size_t AddLabel(const nb::str& label) {
    labels_.push_back(label);
    return labels_.size() - 1;
  }

  // What the networks say about each character of the texts, one text after another.
  std::vector<lac::Mark> MarkCharacters(const std::vector<std::u32string>& texts) const {
    lac::Tokens tokens;
    std::vector<int64_t> offsets = {0};
    for (const std::u32string& text : texts) {
      tokenizer_.Append(text, tokens);
      if (!text.empty()) offsets.push_back(std::ssize(tokens.ids));
    }
    const int64_t count = offsets.back();
    if (count == 0) return {};
    const Tensor ids = Tensor::Borrow(tokens.ids.data(), {count, 1}).WithLod(Lod(Offsets(offsets)));
    const Tensor tags = Classify(tagger_, {{"words", ids}});
    const Tensor weights =
        ranker_ ? Classify(*ranker_, {{"word", ids}, {"entity", tags}}) : Tensor();

    std::vector<lac::Mark> marks;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t tag = tags.data<int64_t>()[i];
      const auto known = marks_.find(tag);
      SCULL_ENFORCE(known != marks_.end(), "tag.dic does not name the model's tag {}", tag);
      lac::Mark mark = known->second;
      if (ranker_) mark.weight = weights.data<int64_t>()[i];
      marks.push_back(mark);
      mark.starts_word = false;
      marks.insert(marks.end(), tokens.lengths[i] - 1, mark);
    }
    return marks;
  }

  nb::list Answer(const nb::str& text, const std::vector<lac::Word>& words) const {
    const auto list_of = [&](const auto& field) {
      nb::list list;
      for (const lac::Word& word : words) list.append(field(word));
      return list;
    };
    nb::list strings = list_of([&](const lac::Word& word) { return Substring(text, word); });
    if (!tokenizer_.words) return strings;
    nb::list answer;
    answer.append(strings);
    answer.append(list_of([&](const lac::Word& word) { return labels_[word.label]; }));
    if (ranker_) answer.append(list_of([](const lac::Word& word) { return word.weight; }));
    return answer;
  }

  const Model& tagger_;
  const Model* ranker_;
  lac::Tokenizer tokenizer_;
  std::unordered_map<int64_t, lac::Mark> marks_;  // by tag
  std::vector<nb::str> labels_;
  lac::Phrases phrases_;
};

}  // namespace

void BindLac(nb::module_& module) {
  using nb::arg;
  nb::class_<Lac>(module, "Lac")
      .def(nb::init<const Model&, const Model*, const nb::dict&, int64_t, const nb::dict&,
                    const std::optional<std::vector<nb::str>>&, double>(),
           arg("tagger"), arg("ranker").none(), arg("ids"), arg("unknown_id"), arg("tags"),
           arg("words").none(), arg("piece_cost"), nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>())
      .def("add_phrase", &Lac::AddPhrase)
      .def("run", &Lac::Run)
      .def("tokenize", &Lac::Tokenize);
}

}  // namespace scull::python
