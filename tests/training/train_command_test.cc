#include "tests/training/train_command.h"

namespace scull::test {
namespace {

using testing::HasSubstr;

TEST_F(TrainCommand, DoesWhatTheTrainerDoes) {
  const TensorMap got = Results(
      "--epochs=2 --batches_per_step=2 --seed=3 --freeze='head.*,crf.w' --clip_global_norm=1 "
      "--use_nesterov --save=new/tuned --save_outputs=tags");
  EXPECT_THAT(Printed("stdout"), testing::StartsWith("epoch 1/2  step 1/6  loss "));
  EXPECT_THAT(Printed("stdout"), HasSubstr("\nepoch 2/2  step 6/6  loss "));

  Trainer trainer(
      folder_ / "model",
      {.loss = "loss",
       .optimizer = {.rule = math::OptimizerRule::kMomentum, .mu = 0.9, .use_nesterov = true},
       .learning_rate = 0.05,
       .clip_global_norm = 1,
       .frozen = {"head.*", "crf.w"},
       .seed = 3});
  const std::span all(batches_);
  std::vector<float> losses;
  for (int epoch = 0; epoch < 2; ++epoch) {
    for (const auto step : {all.subspan(0, 2), all.subspan(2, 2), all.subspan(4)})
      losses.push_back(static_cast<float>(trainer.Step(step)));
  }
  TensorMap want = trainer.Parameters();
  want["loss"] = TensorOf({6}, losses);
  ExpectSame(got, want, 0);
  const TensorMap words = {{"words", batches_[1].at("words")}};
  ExpectSame(Model(folder_ / "new/tuned").Run(words), trainer.Compile({"tags"}).Run(words), 0);
}

TEST_F(TrainCommand, ResumesAfterABadBatchWithTheSameBits) {
  TensorMap want = Results("--epochs=2");
  WriteFile(folder_ / "data/3.npz", "not a zip file");
  EXPECT_EQ(Train("--epochs=2 --checkpoint=state --checkpoint_every=2"), 1);
  EXPECT_THAT(Printed("stderr"), testing::MatchesRegex("scull: step 4, data/3.npz: [^\n]+\n"));
  EXPECT_FALSE(std::filesystem::exists(folder_ / "out.npz"));

  cli::WriteNpz(folder_ / "data/3.npz", batches_[3]);
  want["loss"] = want["loss"].Slice(2, 8);
  const std::string resume = "--epochs=2 --checkpoint=state --resume=state";
  ExpectSame(Results(resume), want, 0);
  want["loss"] = want["loss"].Slice(0, 0);
  ExpectSame(Results(resume), want, 0);
  EXPECT_THAT(Printed("stdout"), HasSubstr("already at the end"));
}

TEST_F(TrainCommand, RefusesBadFlagsAndDestinationsBeforeAnyStep) {
  struct Case {
    int status;
    const char* flags;
    const char* words;
  };
  for (const auto [status, flags, words] : {
           Case{2, "--beta1=0.5", "--beta1 is not a flag of momentum, which takes --mu"},
           {2, "--optimizer=sgd", "--mu is not a flag of sgd"},
           {2, "--optimizer=adamw", "'adamw'"},
           {2, "--mu=2", "mu must be from 0 to 1"},
           {2, "--learning_rate=-1", "learning_rate"},
           {2, "--clip_global_norm=0", "--clip_global_norm"},
           {2, "--clip_global_norm=nan", "--clip_global_norm"},
           {2, "--epochs=0", "--epochs"},
           {2, "--loss=", "needs --loss"},
           {2, "--checkpoint_every=5", "needs --checkpoint"},
           {1, "--loss=cost", "'cost'"},
           {1, "--freeze=nothing", "nothing"},
           {1, "--data=model", "no .npz file"},
           {1, "--data=absent", "absent"},
           {1, "--resume=absent", "cannot read absent"},
           {1, "--outputs=absent/out.npz", "cannot write absent/out.npz"},
           {1, "--checkpoint=data", "cannot write data"},
           {1, "--save=data/0.npz/tuned", "cannot write data/0.npz/tuned"},
           {1, "--save=tuned --save_outputs=tagz", "'tagz'"},
       }) {
    EXPECT_EQ(Train(flags), status) << flags;
    EXPECT_THAT(Printed("stderr"), HasSubstr(words));
    EXPECT_EQ(Printed("stdout"), "") << flags;
  }
}

}  // namespace
}  // namespace scull::test
