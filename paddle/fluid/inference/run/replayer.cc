#include "paddle/fluid/inference/run/replayer.h"

#include <algorithm>

#include "paddle/fluid/platform/thread_tally.h"

namespace scull {

bool Replayer::Run(std::span<const Tensor> inputs, std::span<Tensor> outputs, Profiler* profiler) {
  // Recordings point into the arenas, which a run may move even if it fails.
  struct DropIfMoved {
    ~DropIfMoved() {
      if (thread_tally.arena_moves == moves) return;
      for (Form& form : forms) form.replay.reset();
    }
    std::list<Form>& forms;
    int64_t moves;
  };
  const DropIfMoved guard = {forms_, thread_tally.arena_moves};

  Form* const form = profiler == nullptr ? &Find(inputs) : nullptr;
  if (form != nullptr && form->replay) {
    Feed(inputs, *form->replay);
    form->replay->recording.Replay();
    form->replay->used = true;
    Fetch(*form->replay, outputs);
    return true;
  }
  if (form != nullptr && form->runs + 1 >= form->next_rehearsal) {
    Record(*form, inputs, outputs);
  } else {
    executor_.Run(inputs, outputs, profiler);
  }
  if (form != nullptr) ++form->runs;
  return false;
}

Replayer::Form& Replayer::Find(std::span<const Tensor> inputs) {
  const auto same = [](const InputForm& form, const Tensor& input) {
    return form.dtype == input.dtype() && form.shape == input.shape() && form.lod == input.lod();
  };
  const auto found = std::find_if(forms_.begin(), forms_.end(), [&](const Form& form) {
    return std::equal(form.inputs.begin(), form.inputs.end(), inputs.begin(), inputs.end(), same);
  });
  if (found != forms_.end()) {
    forms_.splice(forms_.begin(), forms_, found);
    return forms_.front();
  }

  if (forms_.size() == kForms) {
    if (forms_.back().replay && !forms_.back().replay->used) ++patience_;
    forms_.pop_back();
  }
  Form& form = forms_.emplace_front();
  form.next_rehearsal = patience_;
  form.inputs.reserve(inputs.size());
  for (const Tensor& input : inputs) {
    form.inputs.push_back({input.dtype(), input.shape(), input.lod()});
  }
  return form;
}

void Replayer::Record(Form& form, std::span<const Tensor> inputs, std::span<Tensor> outputs) {
  Replay replay(context_);
  replay.inputs.reserve(inputs.size());
  for (const Tensor& input : inputs) {
    replay.inputs.emplace_back(context_, input.dtype(), input.shape())
        .set_lod(input.lod().WithDeviceCopy(context_));
  }
  const auto work = [&] { replay.results = executor_.Queue(replay.inputs); };

  const int64_t moves = thread_tally.arena_moves;
  Feed(inputs, replay);
  const bool repeatable = replay.recording.Rehearse(work);
  Fetch(replay, outputs);
  replay.results.clear();  // the capture takes this memory again
  if (repeatable && thread_tally.arena_moves != moves) return;  // the next run will be settled

  if (repeatable && replay.recording.Capture(work)) {
    form.replay.emplace(std::move(replay));
  } else {
    form.next_rehearsal = 8 * form.runs;  // the cause may pass, such as another thread's wait
  }
}

void Replayer::Feed(std::span<const Tensor> inputs, Replay& replay) const {
  for (size_t i = 0; i < inputs.size(); ++i) {
    Tensor place = replay.inputs[i];  // a copy, since CopyTo replaces the LoD
    inputs[i].CopyTo(context_, context_.place(), &place);
  }
}

// Waiting first means that a fault leaves the outputs alone.
void Replayer::Fetch(const Replay& replay, std::span<Tensor> outputs) const {
  context_.Synchronize();
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i] = replay.results[i].CopyTo(context_, Place::Cpu());
  }
}

}  // namespace scull
