package main

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/bitcode/bitcode/records"
)

// setLimit parses text, a value of --limit, and sets the field of [records.Limits] that it names, as a limit's error does.
func (a *app) setLimit(text string) error {
	name, number, _ := strings.Cut(text, "=")
	var names []string
	for field, value := range reflect.ValueOf(&a.limits).Elem().Fields() {
		if strings.EqualFold(field.Name, name) {
			n, err := strconv.ParseUint(number, 10, 31)
			if err != nil || n == 0 {
				return fmt.Errorf("%s takes a positive number, not %q", field.Name, number)
			}
			value.SetInt(int64(n))
			return nil
		}
		names = append(names, field.Name)
	}
	return fmt.Errorf("the limits are %s", strings.Join(names, ", "))
}

// getRecordLimits returns the value of --limit as an option for record readers.
func (a *app) getRecordLimits() records.Option { return records.WithLimits(a.limits) }
