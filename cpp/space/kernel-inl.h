// Turns formulas over the types of algebra-inl.h into kernels. A formula's signature gives the operands'
// shapes. Included once per SIMD target, after <hwy/highway.h>.
#if defined(SHADECAST_SPACE_KERNEL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHADECAST_SPACE_KERNEL_INL_H
#undef SHADECAST_SPACE_KERNEL_INL_H
#else
#define SHADECAST_SPACE_KERNEL_INL_H
#endif

#include <array>
#include <tuple>
#include <type_traits>
#include <utility>

#include "space/algebra-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::space::HWY_NAMESPACE {

template <class T>
inline constexpr Shape kShapeOf{0, 0};
template <int kSize>
inline constexpr Shape kShapeOf<Vec<kSize>>{0, kSize};
template <int kRows, int kColumns>
inline constexpr Shape kShapeOf<Mat<kRows, kColumns>>{kRows, kColumns};

// These step `column` past the operand.
HWY_INLINE void load(const double*& column, Real& value) {
  value = hn::Load(Doubles(), std::exchange(column, column + kPitch));
}

HWY_INLINE void store(double*& column, const Real& value) {
  hn::Store(value.lanes, Doubles(), std::exchange(column, column + kPitch));
}

template <class T, int kSize>
HWY_INLINE void load(const double*& column, Array<T, kSize>& value) {
  for (T& item : value.items) load(column, item);
}

template <class T, int kSize>
HWY_INLINE void store(double*& column, const Array<T, kSize>& value) {
  for (const T& item : value.items) store(column, item);
}

// The arguments of a formula, or its results if it returns a tuple.
template <class... T>
struct Operands {
  static constexpr std::array<Shape, sizeof...(T)> kShapes{kShapeOf<T>...};
  static constexpr int kColumns = (0 + ... + kShapeOf<T>.size());

  // Loads the operands one by one, and then calls the formula.
  template <auto kFormula, class... Loaded>
  static HWY_INLINE auto call([[maybe_unused]] const double* column, const Loaded&... loaded) {
    if constexpr (sizeof...(T) == 0) {
      return kFormula(loaded...);
    } else {
      return load_next<kFormula, T...>(column, loaded...);
    }
  }

  template <auto kFormula, class Next, class... Rest, class... Loaded>
  static HWY_INLINE auto load_next(const double* column, const Loaded&... loaded) {
    Next next;
    load(column, next);
    return Operands<Rest...>::template call<kFormula>(column, loaded..., next);
  }

  static HWY_INLINE void store_all(double* column, const T&... results) { (store(column, results), ...); }

  static HWY_INLINE void store_all(double* column, const std::tuple<T...>& results) {
    [&]<size_t... kIndex>(std::index_sequence<kIndex...>)
        HWY_ATTR { store_all(column, std::get<kIndex>(results)...); }(std::index_sequence_for<T...>());
  }
};

template <class T>
struct Results : Operands<T> {};
template <class... T>
struct Results<std::tuple<T...>> : Operands<T...> {};

// kPrepare turns the settings into the first argument of kApply.
template <auto kPrepare, auto kApply, class Prepare = decltype(kPrepare), class Apply = decltype(kApply)>
struct Pipeline;

template <auto kPrepare, auto kApply, class Prepared, class... Setting, class Result, class First,
          class... Datum>
struct Pipeline<kPrepare, kApply, Prepared (*)(Setting...), Result (*)(First, Datum...)> {
  using Settings = Operands<std::decay_t<Setting>...>;
  using Data = Operands<std::decay_t<Datum>...>;
  using Inputs = Operands<std::decay_t<Setting>..., std::decay_t<Datum>...>;
  using Outputs = Results<Result>;
  static_assert(Inputs::kColumns + Outputs::kColumns <= kMostColumns);

  static HWY_FLATTEN void run(const double* HWY_RESTRICT inputs, double* HWY_RESTRICT outputs, int count,
                              bool same_settings) {
    constexpr int kLanes = hn::MaxLanes(Doubles());
    const double* data = inputs + Settings::kColumns * kPitch;
    int i = 0;
    try {
      while (i < count) {
        const Prepared prepared = Settings::template call<kPrepare>(inputs + i);
        for (const int end = same_settings ? count : i + 1; i < end; i += kLanes) {
          Outputs::store_all(outputs + i, Data::template call<kApply>(data + i, prepared));
        }
      }
    } catch (BadRow& bad) {
      bad.row += i;
      throw;
    }
  }
};

template <auto kPrepare, auto kApply>
constexpr Kernel kernel(std::string_view name) {
  using Made = Pipeline<kPrepare, kApply>;
  return {name, Made::Inputs::kShapes, Made::Outputs::kShapes, Made::Settings::kShapes.size(), Made::run};
}

// The kPrepare of a setting that needs no preparation.
template <class T>
T keep(const T& setting) {
  return setting;
}

struct NoSettings {};

inline NoSettings no_settings() { return {}; }

template <auto kFormula, class Formula = decltype(kFormula)>
struct WithoutSettings;

template <auto kFormula, class Result, class... Datum>
struct WithoutSettings<kFormula, Result (*)(Datum...)> {
  static Result apply(NoSettings, Datum... data) { return kFormula(data...); }
};

template <auto kFormula>
constexpr Kernel kernel(std::string_view name) {
  return kernel<no_settings, WithoutSettings<kFormula>::apply>(name);
}

}  // namespace shadecast::space::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
