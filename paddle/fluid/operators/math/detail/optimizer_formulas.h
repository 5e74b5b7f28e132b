// Internal: the optimisers' arithmetic, for every device.
//
// It has no guard, and is included inside a namespace: by the SIMD file once for each instruction
// set, with V a vector of T, and by the GPU's, with V = T. That namespace has Formula, Blend and
// Coefficients of detail/optimizer.h, the functions used here under Highway's names, Splat and Pow,
// and SCULL_FORMULA to declare a function with.

// Arithmetic on subnormal numbers is many times slower, and a moment that decays would end on one
// for good.
template <typename T, typename V>
SCULL_FORMULA V Flushed(V x) {
  constexpr double kSmallestNormal = sizeof(T) == 4 ? 0x1p-126 : 0x1p-1022;
  return IfThenZeroElse(Lt(Abs(x), Splat<T>(kSmallestNormal)), x);
}

template <typename T, typename V>
SCULL_FORMULA V MovingMean(Blend<T> blend, V mean, V g) {
  return Flushed<T>(MulAdd(Splat<T>(blend.new_share), g, Mul(Splat<T>(blend.old_share), mean)));
}

template <typename T, typename V>
SCULL_FORMULA V MovingSquare(Blend<T> blend, V square, V g) {
  const V share = Mul(Splat<T>(blend.new_share), g);
  return Flushed<T>(MulAdd(share, g, Mul(Splat<T>(blend.old_share), square)));
}

template <typename T, typename V>
SCULL_FORMULA void Momentum(const Coefficients<T>& c, V g, V& p, V& v) {
  const V mu = Splat<T>(c.momentum);
  v = Flushed<T>(MulAdd(mu, v, g));
  p = NegMulAdd(Splat<T>(c.rate), c.nesterov ? MulAdd(mu, v, g) : v, p);
}

// Updates the moments of adam or lamb, and returns m / (sqrt(v) + epsilon).
template <typename T, typename V>
SCULL_FORMULA V AdamDirection(const Coefficients<T>& c, V g, V& m, V& v) {
  m = MovingMean(c.mean, m, g);
  v = MovingSquare(c.square, v, g);
  return Div(m, Add(Sqrt(v), Splat<T>(c.epsilon)));
}

template <typename T, typename V>
SCULL_FORMULA void Adagrad(const Coefficients<T>& c, V g, V& p, V& n) {
  n = MulAdd(g, g, n);
  p = NegMulAdd(Splat<T>(c.rate), Div(g, Add(Sqrt(n), Splat<T>(c.epsilon))), p);
}

template <bool kCentered, typename T, typename V>
SCULL_FORMULA void Rmsprop(const Coefficients<T>& c, V g, V& p, V& n, V& v, [[maybe_unused]] V& m) {
  n = MovingSquare(c.square, n, g);
  V variance = n;
  if constexpr (kCentered) {
    m = MovingMean(c.mean, m, g);
    // Under a steady gradient the difference is all rounding, and of either sign.
    variance = NegMulAdd(m, m, n);
    variance = IfThenZeroElse(Lt(variance, Splat<T>(0)), variance);
  }
  const V direction = Div(g, Sqrt(Add(variance, Splat<T>(c.epsilon))));
  v = Flushed<T>(MulAdd(Splat<T>(c.rate), direction, Mul(Splat<T>(c.momentum), v)));
  p = Sub(p, v);
}

// n^a / lr.
template <typename T, typename V>
SCULL_FORMULA V FtrlStiffness(const Coefficients<T>& c, V n) {
  return Mul(c.power == T{0.5} ? Sqrt(n) : Pow(n, c.power), Splat<T>(1 / c.rate));
}

template <typename T, typename V>
SCULL_FORMULA void Ftrl(const Coefficients<T>& c, V g, V& p, V& n, V& z) {
  const V before = FtrlStiffness(c, n);
  n = MulAdd(g, g, n);
  const V after = FtrlStiffness(c, n);
  z = Add(z, NegMulAdd(Sub(after, before), p, g));
  const V l1 = Splat<T>(c.l1);
  const V stiffness = Add(after, Splat<T>(2 * c.l2));
  // A gradient whose square underflows leaves n at 0 though z is not.
  const V unbounded =
      IfThenZeroElse(Eq(stiffness, Splat<T>(0)), Div(Sub(CopySign(l1, z), z), stiffness));
  p = IfThenZeroElse(Le(Abs(z), l1), unbounded);
}

// The states come in the order of OptimizerStateNames.
template <Formula kFormula, typename T, typename V>
SCULL_FORMULA void Apply(const Coefficients<T>& c, V gradient, V& p, [[maybe_unused]] V& first,
                         [[maybe_unused]] V& second, [[maybe_unused]] V& third) {
  const V g = Mul(gradient, Splat<T>(c.gradient_scale));
  if constexpr (kFormula == Formula::kSgd) {
    p = NegMulAdd(Splat<T>(c.rate), g, p);
  } else if constexpr (kFormula == Formula::kMomentum) {
    Momentum(c, g, p, first);
  } else if constexpr (kFormula == Formula::kAdam) {
    p = NegMulAdd(Splat<T>(c.rate), AdamDirection(c, g, first, second), p);
  } else if constexpr (kFormula == Formula::kAdagrad) {
    Adagrad(c, g, p, first);
  } else if constexpr (kFormula == Formula::kFtrl) {
    Ftrl(c, g, p, first, second);
  } else if constexpr (kFormula == Formula::kLambDirection) {
    third = MulAdd(Splat<T>(c.weight_decay), p, AdamDirection(c, g, first, second));
  } else {
    Rmsprop<kFormula == Formula::kCenteredRmsprop>(c, g, p, first, second, third);
  }
}
