package limits

import (
	"math"
	"reflect"
	"testing"
)

func TestEveryLimitHasADefaultAndCanBeSet(t *testing.T) {
	defaults := reflect.ValueOf(Limits{}.WithDefaults())
	for i := range defaults.NumField() {
		var l Limits
		reflect.ValueOf(&l).Elem().Field(i).SetInt(7)
		if defaults.Field(i).Int() <= 7 || reflect.ValueOf(l.WithDefaults()).Field(i).Int() != 7 {
			t.Errorf("%s has no default, or cannot be set", defaults.Type().Field(i).Name)
		}
	}
}

func TestBudget(t *testing.T) {
	if short, long := Budget(2, 1), Budget(2, 10000); short != 256 || long != 20000 {
		t.Errorf("got %d and %d", short, long)
	}
	if got := Budget(math.MaxInt, math.MaxInt32); got < 1<<61 {
		t.Errorf("a huge limit gives %d", got)
	}
}

func TestErrorNamesTheLimit(t *testing.T) {
	if got := Exceeded("Nesting", 64).Error(); got != "the input exceeds the limit Nesting (64)" {
		t.Error(got)
	}
}
