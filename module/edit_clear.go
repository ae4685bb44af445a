package module

// ClearLocations removes the debug location of every instruction of f, in constant time.
func (f *Function) ClearLocations() {
	if side := f.loadBody().Side; side != nil && side.LocationAt != nil {
		f.editBody()
		side.LocationAt, side.Locations = nil, nil
	}
}

// ClearLocalNames removes the names of the arguments, blocks and instructions of f, in constant time.
func (f *Function) ClearLocalNames() {
	if side := f.loadBody().Side; side != nil && side.Symbols != nil {
		f.editBody().Side.ClearNames()
	}
}
