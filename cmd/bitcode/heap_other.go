//go:build !linux

package main

func useHugePages(int) {}

func startHugePages() {}
