// Vectors of three values of any kind. This is included inside a namespace that defines `hn`, because
// Highway compiles a function for one target only.

template <class Vector>
struct Vec3 {
  Vector x, y, z;

  HWY_INLINE Vector& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  HWY_INLINE const Vector& operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  HWY_INLINE Vec3 operator+(const Vec3& other) const { return {x + other.x, y + other.y, z + other.z}; }
  HWY_INLINE Vec3 operator-(const Vec3& other) const { return {x - other.x, y - other.y, z - other.z}; }
  HWY_INLINE Vec3 operator*(const Vector& factor) const { return {x * factor, y * factor, z * factor}; }
  HWY_INLINE Vector dot(const Vec3& other) const { return x * other.x + y * other.y + z * other.z; }
  HWY_INLINE Vec3 cross(const Vec3& other) const {
    return {y * other.z - z * other.y, z * other.x - x * other.z, x * other.y - y * other.x};
  }
  HWY_INLINE Vector largest_magnitude() const { return hn::Max(hn::Max(hn::Abs(x), hn::Abs(y)), hn::Abs(z)); }
  HWY_INLINE Vector sum_of_magnitudes() const { return hn::Abs(x) + hn::Abs(y) + hn::Abs(z); }
};
