// Adding a step, saving, and a column from examples.
import { Fault, Icon, Modal } from "/static/parts.js";
import { act, addStep, ask, say, store } from "/static/store.js";

export const AddDialog = {
  components: { Icon, Modal },
  data: () => ({ query: "", active: 0 }),
  template: `
    <Modal ref="modal" title="Add a step" class="add-dialog">
      <div class="picker search">
        <Icon name="search" />
        <input v-model="query" data-first role="combobox" aria-expanded="true" aria-controls="catalogue"
               aria-label="Search the steps" placeholder="Search: split, filter, vlookup, duplicates…"
               :aria-activedescendant="'offer' + active" @input="active = 0" @keydown="key">
      </div>
      <div id="catalogue" role="listbox" aria-label="Steps to add">
        <template v-for="(step, at) in found" :key="step.name">
          <h3 v-if="!query.trim() && step.topic !== found[at - 1]?.topic">{{ step.topic }}</h3>
          <div :id="'offer' + at" role="option" :aria-selected="at === active" @mousemove="active = at"
               @click="add(step)">
            <b>{{ step.title }}</b><span>{{ step.summary }}</span><code>{{ step.name }}</code>
          </div>
        </template>
        <p v-if="!found.length && query" class="nothing">No step matches “{{ query }}”.</p>
      </div>
    </Modal>`,
  computed: {
    found() {
      const query = this.query.trim().toLowerCase();
      const score = ({ name, title, words, summary }) => {
        const has = (text) => query.split(/\s+/).every((word) => text.toLowerCase().includes(word));
        const tests = [name === query, title.toLowerCase().startsWith(query), has(title), has(`${title} ${words}`)];
        return [...tests, has(`${title} ${words} ${summary}`)].indexOf(true);
      };
      return store.reference.steps.filter((step) => score(step) >= 0).sort((one, other) => score(one) - score(other));
    },
  },
  methods: {
    add(step) {
      this.$refs.modal.$el.close();
      addStep(step.name);
    },
    key(event) {
      const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (by) {
        this.active = Math.max(Math.min(this.active + by, this.found.length - 1), 0);
        document.getElementById(`offer${this.active}`)?.scrollIntoView({ block: "nearest" });
      } else if (event.key === "Enter" && this.found.length) this.add(this.found[this.active]);
      else return;
      event.preventDefault();
    },
  },
};

export const SaveDialog = {
  components: { Fault, Modal },
  setup: () => ({ store }),
  data() {
    const { conflict } = store.dialog;
    return {
      conflict,
      name: conflict ? store.top.recipe.replace(/(\.\w+)?$/, "-mine.yaml") : store.top.recipe,
      error: null,
    };
  },
  template: `
    <Modal ref="modal" :title="conflict ? 'The recipe has changed on disk' : 'Save the recipe'" v-slot="{ close }">
      <form @submit.prevent="saveAs">
        <p v-if="conflict">
          Something else has written {{ store.top.recipe }} since it was opened, so it has been left as it is.
          Keep your version under another name, or load that one; Undo then brings yours back.
        </p>
        <p v-else-if="store.top.script">The script {{ store.top.script }} stays as it is.</p>
        <div class="field" :class="{ invalid: error }">
          <label for="recipe-name">File name</label>
          <div class="picker"><input id="recipe-name" v-model="name" data-first spellcheck="false"></div>
          <Fault v-if="error" :fault="error" />
          <p v-else class="help">In {{ store.top.folder }}</p>
        </div>
        <div class="buttons">
          <button v-if="conflict" type="button" @click="load">Load from disk</button>
          <button v-else type="button" @click="close">Cancel</button>
          <button class="primary">Save</button>
        </div>
      </form>
    </Modal>`,
  methods: {
    async saveAs() {
      this.error = (await ask("save_as", this.name)).error;
      if (this.error) return;
      this.$refs.modal.$el.close();
      say(`Saved ${store.top.recipe}.`);
    },
    load() {
      this.$refs.modal.$el.close();
      act("load_from_disk");
    },
  },
};

export const ExamplesDialog = {
  components: { Fault, Modal },
  data() {
    const { column } = store.dialog;
    return {
      column,
      into: `${column} part`,
      values: null,
      wanted: [],
      found: null,
      error: null,
      asked: 0,
      answered: 0,
    };
  },
  template: `
    <Modal ref="modal" title="Column from examples" class="examples-dialog" v-slot="{ close }">
      <form @submit.prevent="add">
        <p>Type the part that you want from a value or two. The others follow in grey; correct any that is wrong.</p>
        <div class="pairs">
          <b>{{ column }}</b>
          <div class="picker"><input v-model="into" aria-label="Name of the new column" class="heading" required></div>
          <template v-for="(value, at) in values">
            <span :title="value">{{ value }}</span>
            <div class="picker">
              <input v-model="wanted[at]" :aria-label="'Wanted from ' + value" :placeholder="found?.results[at]"
                     spellcheck="false" @input="attempt">
            </div>
          </template>
        </div>
        <Fault v-if="error" :fault="error" />
        <div class="buttons">
          <p class="help" role="status">{{ verdict }}</p>
          <button type="button" @click="close">Cancel</button>
          <button class="primary" :disabled="!found">Add column</button>
        </div>
      </form>
    </Modal>`,
  computed: {
    verdict() {
      if (this.values?.length === 0) return "This column has no values to learn from.";
      if (!this.found)
        return this.wanted.some(Boolean) && this.answered ? "No step fits. Type a part of the value as it is." : "";
      const settings = Object.entries(this.found.settings).map(([name, value]) =>
        typeof value === "string" ? `${name} “${value}”` : `${name} ${value}`,
      );
      return `${this.found.title}: ${settings.join(", ")}`;
    },
  },
  async created() {
    this.values = (await act("example_values", this.column)) ?? [];
    this.wanted = this.values.map(() => "");
    await this.$nextTick();
    this.$refs.modal.$el.querySelectorAll("input")[1]?.focus();
  },
  methods: {
    async attempt() {
      const number = ++this.asked;
      const { result, error } = await ask("try_examples", this.column, this.values, this.wanted);
      if (number === this.asked) Object.assign(this, { found: result, error, answered: number });
    },
    add() {
      this.$refs.modal.$el.close();
      act("add_examples", this.column, this.values, this.wanted, this.into);
    },
  },
};
