// Package alloc has growable tables and a slab allocator, for code that creates many small objects.
package alloc

// Reserve ensures capacity for n more entries. It doubles, where append would copy a large table five times over.
func Reserve[T any](table []T, n int) []T {
	if n <= cap(table)-len(table) {
		return table
	}
	return append(make([]T, 0, max(2*len(table), len(table)+n, 8)), table...)
}

// ReserveEstimate is Reserve for a caller that expects no more than n entries. It grows by as little as a quarter.
func ReserveEstimate[T any](table []T, n int) []T {
	if n <= cap(table)-len(table) {
		return table
	}
	return append(make([]T, 0, len(table)+max(n, len(table)/4)), table...)
}

// Push appends an entry to a table that doubles as it grows.
func Push[T any](table *[]T, entry T) {
	if len(*table) == cap(*table) {
		*table = Reserve(*table, 1)
	}
	*table = append(*table, entry)
}

// Next appends a zero entry to a table that doubles as it grows, for the caller to fill.
func Next[T any](table *[]T) *T {
	n := len(*table)
	if n == cap(*table) {
		*table = Reserve(*table, 1)
	}
	*table = (*table)[:n+1]
	entry := &(*table)[n]
	*entry = *new(T)
	return entry
}

// Extend returns table with a length of at least n; new entries are zero.
func Extend[T any](table []T, n int) []T {
	if more := n - len(table); more > 0 {
		return append(Reserve(table, more), make([]T, more)...)
	}
	return table
}
