package ll

import (
	"errors"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// This file chooses the dialect of a text. The parser starts with a guess. When it meets something that the guess lacks,
// it narrows the choice, which can happen at most once for each release. It continues if the text so far means the same
// in the new release, and otherwise starts again.

// A pointerMode is what the text has shown about its pointers.
type pointerMode uint8

const (
	unknownPointers pointerMode = iota
	typedPointers
	opaquePointers
)

// A choice is the dialects that remain possible.
type choice struct {
	releases spec.Span
	pointers pointerMode
	isFixed  bool // the caller or the dialect comment names the release
	isGuess  bool // opaque pointers are only likely, and the text has yet to show one

	// stated is the dialect in the comment. Such a text is parsed literally, as the inverse of printing: nothing is
	// upgraded, and what the release lacks is left to the verifier.
	stated     module.Dialect
	isLiteral  bool
	isExtended bool // the comment allows what the release lacks
}

// defaultRelease is the release of a text that has nothing newer or older: the last with typed pointers by default.
var defaultRelease = getPreviousRelease(spec.OpaquePointers.Since)

// getPreviousRelease returns the release before v.
func getPreviousRelease(v spec.Version) spec.Version {
	switch {
	case v.Major > 4:
		return spec.Version{Major: v.Major - 1}
	case v.Major == 4:
		return spec.Version{Major: 3, Minor: 9}
	}
	return spec.Version{Major: 3, Minor: max(v.Minor, 1) - 1}
}

// findLaterReleases returns the releases from the first after current that satisfies test, or [spec.Never].
func findLaterReleases(current spec.Version, test func(spec.Version) bool) spec.Span {
	found := spec.Never
	for v := spec.Newest; current.Before(v); v = getPreviousRelease(v) {
		if test(v) {
			found.Since = v
		}
	}
	return found
}

// findReleases is findLaterReleases, or else returns the releases up to the last before current that satisfies test.
func findReleases(current spec.Version, test func(spec.Version) bool) spec.Span {
	found := findLaterReleases(current, test)
	for v := current; found == spec.Never && spec.Oldest.Before(v); v = getPreviousRelease(v) {
		if test(getPreviousRelease(v)) {
			found = spec.Span{Until: v}
		}
	}
	return found
}

// getNearestRelease returns the bound of a span that findReleases returned.
func getNearestRelease(s spec.Span) spec.Version {
	if s.Until != (spec.Version{}) {
		return getPreviousRelease(s.Until)
	}
	return s.Since
}

// before returns the releases that precede those of feature.
func before(feature spec.Span) spec.Span { return spec.Span{Until: feature.Since} }

func newChoice(text []byte, o *options) choice {
	name, isExtended := findDialectName(text)
	stated, isStated := parseDialectName(name)
	switch {
	case isStated && (o.version == spec.Version{} || o.version == stated.Version && !stated.PNaCl):
		return choice{stated: stated, isLiteral: true, isFixed: true, isExtended: isExtended && !stated.PNaCl}
	case o.version != spec.Version{}:
		return choice{releases: spec.Span{Since: o.version}, isFixed: true}
	}
	return choice{}
}

// guessPointers returns c with opaque pointers if source seems to have one, which saves a restart at the first.
func (c *choice) guessPointers(source string) choice {
	if c.isFixed || !strings.Contains(source, " ptr ") {
		return *c
	}
	return choice{releases: spec.Span{Since: spec.OpaquePointers.Since}, pointers: opaquePointers, isGuess: true}
}

func (c *choice) getDialect() module.Dialect {
	if c.isLiteral {
		return c.stated
	}
	version := c.releases.Since
	if !c.isFixed {
		version = spec.Later(version, defaultRelease)
		if !c.releases.In(version) {
			version = getPreviousRelease(c.releases.Until)
		}
	}
	d := newDialect(version)
	if c.pointers != unknownPointers {
		d.TypedPointers = c.pointers == typedPointers && spec.TypedPointers.In(version)
	}
	return d
}

// raiseForVerifier excludes the releases whose verifier refuses something in a parsed text, and reports whether the text
// must be parsed again.
func (c *choice) raiseForVerifier(u *unit) bool {
	if c.isFixed {
		return false
	}
	version := u.storage.FindVerifiableRelease()
	if version == u.m.Dialect().Version || !c.releases.In(version) || c.pointers == typedPointers && !spec.TypedPointers.In(version) {
		return false
	}
	c.releases.Since = version
	return true
}

// has reports whether the release has feature, and notes that the result of parsing depends on that.
func (p *parser) has(feature spec.Span) bool {
	switch {
	case p.version.Before(feature.Since):
		p.dependOn(feature.Since)
		return false
	case feature.Until == spec.Version{}:
		return true
	case p.version.Before(feature.Until):
		p.dependOn(feature.Until)
		return true
	}
	return false
}

// dependOn notes that the text so far would be parsed differently from the given release on.
func (p *parser) dependOn(release spec.Version) {
	if p.stable.In(release) {
		p.stable.Until = release
	}
}

// dependOnRelease notes that the text so far would be parsed differently in any other release.
func (p *parser) dependOnRelease() { p.stable = spec.Never }

// requireToken requires a release that has the current token.
func (p *parser) requireToken(feature spec.Span) {
	if feature != (spec.Span{}) {
		p.checkToken(feature)
	}
}

func (p *parser) checkToken(feature spec.Span) {
	if !feature.In(p.version) {
		p.changeRelease(feature, p.describe)
	}
	if feature.Until != (spec.Version{}) {
		p.dependOn(feature.Until)
	}
}

// require requires a release that has the feature that subject names.
func (p *parser) require(feature spec.Span, subject string) {
	if !feature.In(p.version) {
		p.changeRelease(feature, func() string { return subject })
	}
	if feature.Until != (spec.Version{}) {
		p.dependOn(feature.Until)
	}
}

// changeRelease continues or restarts the parse in a release that has feature, or fails if none is possible.
func (p *parser) changeRelease(feature spec.Span, describeFeature func() string) {
	c := p.choice
	if c.isLiteral {
		return
	}
	if c.isFixed {
		panic(&abort{offset: p.start, err: releaseError{feature.Check(p.version, describeFeature())}})
	}
	c.releases.Since = spec.Later(c.releases.Since, feature.Since)
	if feature.Until != (spec.Version{}) && c.releases.In(feature.Until) {
		c.releases.Until = feature.Until
	}
	if version := c.getDialect().Version; !c.releases.In(version) || !feature.In(version) {
		failAt(p.start, "%v, and other syntax in the file rules out the releases that have it", feature.Check(p.version, describeFeature()))
	}
	if !p.continueWith(c) {
		p.restartWith(c)
	}
}

func (p *parser) restartWith(c choice) {
	panic(&abort{offset: p.start, err: errors.New("another dialect"), restart: &c})
}

// continueWith changes to a later release without a restart, if the text so far means the same in it, and reports whether
// it does. From defaultRelease on, package module builds the same IR for every release.
func (p *parser) continueWith(c choice) bool {
	dialect := c.getDialect()
	if p.isParallel || p.version.Before(defaultRelease) || !p.version.Before(dialect.Version) || !p.stable.In(dialect.Version) ||
		dialect.TypedPointers != p.m.Dialect().TypedPointers {
		return false
	}
	kinds := listAttachmentKinds(dialect.Version)
	if old := p.storage.AttachmentKinds; len(old) > len(kinds) || !slices.Equal(old, kinds[:len(old)]) {
		return false
	}
	p.storage.SetDialect(dialect)
	p.choice, p.syntax, p.version, p.storage.AttachmentKinds = c, dialect.Version, dialect.Version, kinds
	return true
}

// requireOpaquePointers restarts the parse with opaque pointers. It is called only while pointers are typed.
func (p *parser) requireOpaquePointers() {
	if p.choice.isLiteral {
		return // a vendor's release may mix both kinds
	}
	if p.choice.isFixed {
		p.require(spec.OptionalOpaquePointer, "opaque pointers")
	} else {
		p.require(spec.OpaquePointers, "opaque pointers")
	}
	c := p.choice
	c.pointers = opaquePointers
	p.restartWith(c)
}

// preferTypedPointers restarts the parse with typed pointers, if the release has them and the text has no ptr so far.
func (p *parser) preferTypedPointers() {
	if c := p.choice; !c.isLiteral && c.pointers == unknownPointers && p.has(spec.TypedPointers) {
		c.pointers = typedPointers
		p.restartWith(c)
	}
}

// upgradesTo reports whether an old form must be replaced, because the release has feature.
func (p *parser) upgradesTo(feature spec.Span) bool {
	return !p.choice.isLiteral && p.has(feature)
}
