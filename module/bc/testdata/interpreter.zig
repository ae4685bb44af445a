const std = @import("std");
const Op = enum { add, mul, halt };
fn run(code: []const Op) u64 {
    var i: usize = 0;
    var acc: u64 = 1;
    sw: switch (code[i]) {
        .add => {
            acc += 3;
            i += 1;
            continue :sw code[i];
        },
        .mul => {
            acc *= 5;
            i += 1;
            continue :sw code[i];
        },
        .halt => return acc,
    }
}
pub fn main() !void {
    var x: i128 = 5;
    x *= -(1 << 70);
    x += 1 << 63; // an INTEGER record that must be zero-extended
    var code = [_]Op{ .add, .mul, .add, .halt };
    code[0] = .add;
    std.debug.print("{d} {d} {d}\n", .{ run(&code), x, @as(f80, 1.5) });
}
