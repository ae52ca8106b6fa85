// The package's public API as text: what each entry point exports, and every declaration that those lead to.
import { readFileSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import ts from 'typescript';

const DIST = resolve('dist');

function isPrivate(node) {
  const hidden = ts.ModifierFlags.Private | ts.ModifierFlags.Protected;
  return ts.isClassElement(node) && (ts.getCombinedModifierFlags(node) & hidden) !== 0;
}

function printed(declaration) {
  const withoutPrivate = (context) => (root) => {
    const visit = (node) => (isPrivate(node) ? undefined : ts.visitEachChild(node, visit, context));
    return ts.visitNode(root, visit);
  };
  const [node] = ts.transform(declaration, [withoutPrivate]).transformed;
  const text = ts
    .createPrinter({ removeComments: true })
    .printNode(ts.EmitHint.Unspecified, node, declaration.getSourceFile());
  return `${ts.isVariableDeclaration(declaration) ? 'const ' : ''}${text.replace(/^(?:export |declare )+/, '')}`;
}

export function typescriptApi() {
  const { name, exports } = JSON.parse(readFileSync('package.json', 'utf8'));
  const entries = Object.entries(exports)
    .filter(([, file]) => file.endsWith('.js'))
    .map(([path, file]) => [name + path.slice(1), resolve(file.replace(/\.js$/, '.d.ts'))]);
  const program = ts.createProgram(
    entries.map(([, file]) => file),
    { module: ts.ModuleKind.NodeNext, skipLibCheck: true, types: [] },
  );
  const checker = program.getTypeChecker();
  const declarations = new Set();

  const follow = (symbol) => {
    const real = symbol && symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
    for (const declaration of real?.declarations ?? []) {
      const statement = ts.isVariableDeclaration(declaration) ? declaration.parent.parent : declaration;
      const file = relative(DIST, declaration.getSourceFile().fileName);
      // `buf breaking` looks after what is generated from the protos.
      const isOwn = !file.startsWith('..') && !file.includes('/generated/');
      if (!isOwn || !statement.parent || !ts.isSourceFile(statement.parent) || declarations.has(declaration)) continue;
      declarations.add(declaration);
      visit(declaration);
    }
  };
  const visit = (node) => {
    if (ts.isIdentifier(node)) follow(checker.getSymbolAtLocation(node));
    else if (!isPrivate(node)) ts.forEachChild(node, visit);
  };

  const lists = entries.map(([entry, file]) => {
    const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)));
    exported.forEach(follow);
    return exported
      .map((symbol) => `${entry} exports ${symbol.name}\n`)
      .sort()
      .join('');
  });
  const named = [...declarations].map((each) => [each.name?.getText() ?? '', printed(each)]);
  const inOrder = named.map((pair) => pair.join('\0')).sort();
  return `${lists.join('\n')}\n${inOrder.map((each) => each.split('\0')[1]).join('\n')}\n`;
}
