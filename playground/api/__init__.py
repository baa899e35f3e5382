"""The functions of `import playground`. Each function takes a level or its name."""
