// RUN: accomp opt %s -p inline-formulas | filecheck %s

memref.global @scale : memref<f64>

// CHECK-NOT: func.func private @twice
func.func private @twice(%x: memref<f64>) -> f64 {
  %v = memref.load %x[] : memref<f64>
  %sum = arith.addf %v, %v : f64
  return %sum : f64
}

func.func @clears(%x: memref<f64>) -> f64 {
  %zero = arith.constant 0.0 : f64
  memref.store %zero, %x[] : memref<f64>
  return %zero : f64
}

func.func @scaled(%x: memref<f64>) -> f64 {
  %global = memref.get_global @scale : memref<f64>
  %v = memref.load %global[] : memref<f64>
  return %v : f64
}

// CHECK-LABEL: func.func @loop
// CHECK-NOT: call @twice
// CHECK: arith.addf
// CHECK: call @clears
// CHECK: call @scaled
func.func @loop(%x: memref<f64>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %a = func.call @twice(%x) : (memref<f64>) -> f64
    memref.store %a, %x[] : memref<f64>
    %b = func.call @clears(%x) : (memref<f64>) -> f64
    %c = func.call @scaled(%x) : (memref<f64>) -> f64
  }
  return
}
