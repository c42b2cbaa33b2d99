// DualColumn and IntervalColumn, for one vector. This is included inside a namespace that defines Floats.

struct Dual {
  Floats value;
  Vec3<Floats> gradient;
};

struct Interval {
  Floats low, high, undefined;
};
